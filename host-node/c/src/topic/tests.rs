//! What type a format gives a struct, and how its bytes travel.

use super::*;
use orbus_host::{Field as _, Message, heapless};

/// Also checks that every byte that is no padding comes back.
fn fields(format: &str, size: usize, padding: Option<Range<usize>>) -> String {
    let mask = padding.clone().map(|padding| (0..size).map(|byte| padding.contains(&byte)).collect());
    let topic = Topic::from_format("test", format, &Shape { size, alignment: 8, padding: mask }).unwrap();
    let sent: Vec<_> = (1..=size).map(|byte| byte as u8).collect();
    let (mut sample, mut received) = (vec![0; topic.layout.sample_size], vec![0; size]);
    topic.layout.pack(&sent, &mut sample);
    topic.layout.unpack(&sample, &mut received);
    if let Some(padding) = padding {
        assert!((0..size).all(|byte| padding.contains(&byte) || received[byte] == sent[byte]), "{received:?}");
    }
    orbus_msg::c::format(&Struct::of("", Schema::parse(&topic.schema).unwrap().root())).replace("]:%hhu", "]")
}

#[test]
fn padding_is_no_part_of_the_type_and_hidden_fields_are() {
    let format = "timestamp:%llu,val:%hd";
    assert_eq!(fields(format, 16, Some(10..16)), format);
    assert_eq!(fields(format, 16, None), format);
    assert!(fields(format, 16, Some(10..12)).ends_with("_rest[5]"));
    assert!(fields(format, 24, None).ends_with("_rest[13]"));
    assert_eq!(fields("timestamp:%llu,_padding0:%d,val:%d", 16, None), "timestamp:%llu,val:%d");
}

#[test]
fn a_struct_without_a_time_gets_one() {
    assert_eq!(fields("", 2, Some(0..0)), "_rest[0],_rest[1],timestamp:%llu");
    assert_eq!(fields("timestamp:%u,x:%hf", 8, Some(0..0)), "timestamp_0:%u,x:%hf,timestamp:%llu");
}

#[test]
fn a_careless_format_is_used_as_far_as_it_goes() {
    for (format, expected) in [
        ("pump - timestamp:%lld, 100%% rate = %5.2hf flags:0x%08x\n", "timestamp:%llu,rate:%hf,flags:%u"),
        ("timestamp:%llu,v:[%hf,%hf]", "timestamp:%llu,v:%hf,field_2:%hf"),
        ("timestamp:%llu,x:%d,x:%d", "timestamp:%llu,x:%d,x_2:%d"),
        ("timestamp:%llu,v[1]:%d,v[2]:%d", "timestamp:%llu,v_1:%d,v_2:%d"),
        ("timestamp:%llu,x:%f,y:%f", "timestamp:%llu,x:%f"),
        ("timestamp:%llu,x:%d,name:%s", "timestamp:%llu,x:%d,_rest[0],_rest[1],_rest[2],_rest[3]"),
        ("timestamp:%llu,x:%d,é:%é", "timestamp:%llu,x:%d,_rest[0],_rest[1],_rest[2],_rest[3]"),
    ] {
        assert_eq!(fields(format, 16, Some(0..0)), expected);
    }
}

#[test]
fn a_format_gives_the_type_of_the_rust_struct() {
    #[derive(orbus_host::Field)]
    struct Wheel {
        slip: bool,
        rpm: i32,
    }
    #[derive(Message)]
    struct Drive {
        gear: u8,
        timestamp: u64,
        wheels: [Wheel; 2],
        name: [u8; 3],
    }
    let format =
        "gear:%hhu,timestamp:%llu,wheels[0].slip:%hhb,wheels[0].rpm:%d,wheels[1].slip:%hhb,wheels[1].rpm:%d,name:%3s";
    let topic = Topic::from_format("drive", format, &Shape { size: 40, alignment: 8, padding: None }).unwrap();
    let hash = |schema| Schema::parse(schema).unwrap().type_hash();
    assert_eq!(hash(&topic.schema), hash(Drive::SCHEMA));
}

#[test]
fn any_message_has_a_struct() {
    #[derive(Message, Debug, PartialEq)]
    struct Note {
        timestamp: u64,
        text: heapless::String<3>,
        grid: [[u8; 2]; 2],
        values: heapless::Vec<u32, 1>,
    }
    let note = Note { timestamp: 1, text: "hi".try_into().unwrap(), grid: [[1, 2], [3, 4]], values: [7].into() };
    let topic = Topic::from_definition(Definition::new("note", Note::SCHEMA), 32, false).unwrap();
    let (mut sample, mut structure) = ([0; Note::SIZE], [0; 32]);
    note.encode(&mut sample);
    topic.layout.unpack(&sample, &mut structure);
    assert_eq!(structure[8..28], [2, 0, b'h', b'i', 0, 0, 1, 2, 3, 4, 0, 0, 1, 0, 0, 0, 7, 0, 0, 0]);
}
