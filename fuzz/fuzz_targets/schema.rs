//! Schemas from a peer or a file: the check, every walk, and two of them meeting on a bus.
#![no_main]

use libfuzzer_sys::fuzz_target;
use orbus_fuzz::node::Node;
use orbus_mcu::schema::{Kind, MAX_SAMPLE, Schema, Type};
use orbus_mcu::{Bus, Definition, Error, Field, Message, Topic, heapless};

#[derive(Field, Clone, Default)]
struct Inner {
    a: u8,
    b: f32,
}

/// Reads by field name. Its names are short, so that a fuzzer finds them.
#[derive(Message, Clone, Default)]
struct Known {
    timestamp: u64,
    a: [Inner; 2],
    b: heapless::Vec<Inner, 2>,
    c: Inner,
    d: heapless::String<3>,
    e: f32,
}

fuzz_target!(|input: (&[u8], &[u8])| {
    Schema::parse(input.1).into_iter().for_each(walk);
    walk_unchecked(Schema::parsed_before(input.1));

    let (first, second) = (after_timestamp(input.0), after_timestamp(input.1));
    let schemas: Vec<_> = [&first, &second].into_iter().filter_map(|bytes| Schema::parse(bytes).ok()).collect();
    for schema in &schemas {
        walk(*schema);
        on_a_bus(|bus| read_by_name(bus, *schema));
    }
    if let [first, second] = schemas[..] {
        on_a_bus(|bus| meet(bus, first, second));
    }
});

/// Takes the bytes as a count of fields and all but the first, which is always the same.
fn after_timestamp(bytes: &[u8]) -> Vec<u8> {
    let (count, fields) = bytes.split_at(bytes.len().min(1));
    [b"\x13", count, b"\x09timestamp\0\0\x0c", fields].concat()
}

fn on_a_bus(action: impl FnOnce(&Bus) -> Result<(), Error>) {
    // SAFETY: the actions keep no handle.
    let node = unsafe { Node::boot("node", 1) };
    if let Err(error) = action(&node.bus) {
        assert!(!error.to_string().contains(char::is_control), "{error:?} would reach a terminal");
    }
}

fn walk(schema: Schema) {
    assert!((8..=MAX_SAMPLE).contains(&schema.size()));
    assert_eq!(size_by_parts(schema.root()), schema.size());
    assert_eq!(schema.leaves().map(|leaf| leaf.count * leaf.scalar.size()).sum::<usize>(), schema.size());
}

/// `parsed_before` promises no panic, whatever the bytes.
fn walk_unchecked(schema: Schema) {
    std::hint::black_box((
        schema.size(),
        schema.type_hash(),
        schema.fields().count(),
        schema.leaves().take(99).count(),
    ));
}

fn size_by_parts(ty: Type) -> usize {
    match ty.kind() {
        Kind::Scalar(scalar) => scalar.size(),
        Kind::Text(capacity) => 2 + capacity,
        Kind::Array(length, item) => length * size_by_parts(item),
        Kind::List(capacity, item) => 2 + capacity * size_by_parts(item),
        Kind::Enum(scalar, variants) => {
            assert_eq!(variants.map(|(name, _)| name.is_empty()).max(), Some(false));
            scalar.size()
        }
        Kind::Struct(fields) => fields.fold(0, |offset, field| {
            assert!(!field.name().is_empty() && !field.unit().contains(char::is_control));
            assert_eq!((field.offset, field.size), (offset, size_by_parts(field.ty)));
            offset + field.size
        }),
    }
}

fn read_by_name(bus: &Bus, schema: Schema) -> Result<(), Error> {
    let mut publisher = bus.advertise_raw(Definition::new("topic", schema.as_bytes()))?;
    for field in schema.fields().take(4) {
        let _ = publisher.set_scale(&[field.name()], 0.5, 0.0);
    }
    let mut subscriber = bus.subscribe_by_field_name(Topic::<Known>::new("topic"))?;
    let mut sample = vec![0; schema.size()];
    sample[0] = 7;
    publisher.publish(&sample).unwrap();
    assert_eq!(subscriber.try_recv().unwrap().map(|known| known.timestamp), Some(7));
    Ok(())
}

fn meet(bus: &Bus, first: Schema, second: Schema) -> Result<(), Error> {
    let _first = bus.advertise_raw(Definition::new("topic", first.as_bytes()))?;
    let outcome = bus.advertise_raw(Definition::new("topic", second.as_bytes())).map(drop);
    assert_eq!(matches!(outcome, Err(Error::Mismatch(_))), first.type_hash() != second.type_hash(), "{outcome:?}");
    outcome
}
