//! A schema from a peer or a file is input: it is refused, or all that is read from it agrees.

use crate::rig::static_bus;
use crate::types::Everything;
use orbus_core::schema::{Invalid, Kind, MAX_SAMPLE, MAX_SCHEMA, Schema, Type};
use orbus_core::sensors::SensorGnssSatellite;
use orbus_core::{Definition, Error, Message, Topic};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// A struct of two fields up to the second one's type: `timestamp`, and then `x`.
const HEAD: &[u8] = b"\x13\x02\x09timestamp\0\0\x0c\x01x\0\x01";

/// Mostly a type's code or a small count.
fn byte(random: &mut SmallRng) -> u8 {
    if random.random_bool(0.7) { random.random_range(0..22) } else { random.random() }
}

fn damaged(schema: &[u8], random: &mut SmallRng) -> Vec<u8> {
    let mut bytes = schema.to_vec();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..bytes.len());
        match random.random_range(0..5) {
            0 => bytes.insert(at, byte(random)),
            1 => _ = bytes.remove(at),
            2 => _ = bytes.splice(at..at, vec![0xff; random.random_range(1..11)]),
            _ => bytes[at] = byte(random),
        }
    }
    bytes
}

/// Adds up the parts of a type.
fn size_of_parts(ty: Type) -> usize {
    match ty.kind() {
        Kind::Scalar(scalar) => scalar.size(),
        Kind::Enum(scalar, mut variants) => {
            assert!(variants.all(|(name, _)| !name.is_empty()));
            scalar.size()
        }
        Kind::Text(capacity) => 2 + capacity,
        Kind::Array(length, item) => length * size_of_parts(item),
        Kind::List(capacity, item) => 2 + capacity * size_of_parts(item),
        Kind::Struct(fields) => fields.fold(0, |offset, field| {
            assert!(field.offset == offset && field.size == size_of_parts(field.ty) && !field.name().is_empty());
            offset + field.size
        }),
    }
}

#[test]
fn arbitrary_bytes_are_refused_or_make_sense() {
    let (mut random, mut accepted) = (SmallRng::seed_from_u64(1), 0);
    for round in 0..200_000 {
        let noise: Vec<u8> = (0..random.random_range(0..12)).map(|_| byte(&mut random)).collect();
        let bytes = match round % 4 {
            0 => noise,
            1 => [HEAD, &noise].concat(),
            _ => damaged([Everything::SCHEMA, SensorGnssSatellite::SCHEMA].choose(&mut random).unwrap(), &mut random),
        };
        // Unchecked bytes may give wrong answers, but no panic.
        let any = Schema::parsed_before(&bytes);
        let (size, _, _, _) = (any.size(), any.type_hash(), any.fields().count(), any.leaves().take(100).count());
        if let Ok(schema) = Schema::parse(&bytes) {
            let of_leaves: usize = schema.leaves().map(|leaf| leaf.count * leaf.scalar.size()).sum();
            assert!((8..=MAX_SAMPLE).contains(&size), "{bytes:?}");
            assert_eq!([of_leaves, size_of_parts(schema.root())], [size; 2], "{bytes:?}");
            accepted += 1;
        }
    }
    assert!(accepted > 2000, "only {accepted} were schemas");
}

#[test]
fn deep_long_and_huge_schemas_are_refused() {
    let parse = |tail: &[u8]| Schema::parse(&[HEAD, tail, b"\x01"].concat()).map(|schema| schema.size());
    assert_eq!(parse(&b"\x11\x01".repeat(7)), Ok(9));
    assert_eq!(parse(&b"\x11\x01".repeat(8)), Err(Invalid::Malformed));
    assert_eq!(parse(&b"\x11\x01".repeat(MAX_SCHEMA)), Err(Invalid::TooLarge));
    assert_eq!(parse(b"\x11\xff\xff\xff\x7f"), Err(Invalid::TooLarge));
    assert_eq!(parse(&b"\x11\xff\xff\xff\x7f".repeat(3)), Err(Invalid::Malformed));
}

#[test]
fn any_schema_is_read_by_field_name_or_named_as_a_mismatch() {
    let (mut random, mut outcomes) = (SmallRng::seed_from_u64(2), [0; 2]);
    let is_small = |bytes: &Vec<u8>| Schema::parse(bytes).is_ok_and(|schema| schema.size() < 2000);
    for _ in 0..30 {
        let bus = static_bus().bus;
        let mut subscriber = bus.subscribe_by_field_name(Topic::<Everything>::new("any")).unwrap();
        let mut refused = None;
        for schema in std::iter::repeat_with(|| damaged(Everything::SCHEMA, &mut random)).filter(is_small).take(20) {
            let mut publisher = bus.advertise_raw(Definition::new("any", &schema)).unwrap();
            publisher.publish(&vec![0; publisher.schema().size()]).unwrap();
            let (type_hash, refused_last) = (publisher.schema().type_hash(), refused.take());
            match subscriber.try_recv() {
                Ok(Some(sample)) => outcomes[0] += u32::from(sample.to_bytes() == Everything::default().to_bytes()),
                Err(Error::Mismatch(mismatch)) if !mismatch.field.is_empty() => refused = Some(type_hash),
                // It is told once of a type that comes twice in a row.
                Ok(None) if refused_last == Some(type_hash) => refused = refused_last,
                other => panic!("{other:?} for {schema:?}"),
            }
            outcomes[1] += u32::from(refused.is_some());
        }
    }
    assert!(outcomes[0] > 50 && outcomes[1] > 50 && outcomes[0] + outcomes[1] == 600, "{outcomes:?}");
}
