use super::*;
use orbus_protocol::message::{Channel, Data, Reached, Status};

fn offer<'a>(name: &'a str, schema: &'a [u8]) -> Message<'a> {
    Message::Offer(Offer {
        channel: Channel { number: 3, edition: 0 },
        name,
        instance: 0,
        owner: 0,
        origin: "imu",
        queue: 1,
        depth: 8,
        retention: 0,
        expiry: 0,
        repair: true,
        status: Status::default(),
        schema_hash: 7,
        schema,
    })
}

fn encoded(message: &Message) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(message, 2 * MAX_SCHEMA, &mut bytes);
    bytes
}

fn frame(messages: &[Message]) -> Vec<u8> {
    [0x85, 1, 2].into_iter().chain(messages.iter().flat_map(encoded)).collect()
}

fn in_parts(message: &Message, size: usize) -> Vec<Vec<u8>> {
    let whole = encoded(message);
    let part = |(index, bytes)| Part { id: 1, total: whole.len() as u32, offset: (index * size) as u32, bytes };
    whole.chunks(size).enumerate().map(|chunk| frame(&[Message::Part(part(chunk))])).collect()
}

fn border() -> Border {
    Border::new("ground", "rover")
}

#[test]
fn an_offer_is_the_peers_or_for_this_node_or_nothing() {
    let names = ["battery", "ground/alert", "other/motor", "rover/battery"];
    let sent = [names.map(|name| offer(name, b"")).as_slice(), &[Message::Poll]].concat();
    let expected = [offer("rover/battery", b""), offer("alert", b""), Message::Poll];
    assert_eq!(border().admit(&frame(&sent)), frame(&expected));
}

#[test]
fn a_peer_cannot_rename_this_node() {
    let hello = |calls_you| {
        let (session, echo, node, baud, max_body, max_batch, time) = (1, 2, 3, 0, 320, 320, 4);
        let (version, is_up, name) = (1, false, "rover");
        Message::Hello(Hello { version, session, echo, is_up, node, name, calls_you, baud, max_body, max_batch, time })
    };
    assert_eq!(border().admit(&frame(&[hello("rover")])), frame(&[hello("")]));
}

#[test]
fn the_nodes_behind_a_peer_are_hidden_even_if_they_come_in_parts() {
    let nodes = |count| (1..=count).map(|node| Reached { node, name_hash: node, highest_link: 0 }).collect();
    let sent = Message::Reach(Reach { nodes: nodes(16), names: [!0; 16], ..Reach::default() });
    let expected =
        frame(&[Message::Reach(Reach { nodes: nodes(1), is_large: true, has_large: true, ..Reach::default() })]);
    let mut border = border();
    assert_eq!(border.admit(&frame(std::slice::from_ref(&sent))), expected);
    assert_eq!(in_parts(&sent, 50).iter().map(|part| border.admit(part)).last(), Some(expected));
}

#[test]
fn an_offer_in_parts_is_renamed_after_a_part_was_lost_and_sent_again() {
    let (mut border, schema) = (border(), [5; MAX_SCHEMA]);
    let parts = in_parts(&offer("battery", &schema), 5000);
    for part in [0, 2, 3, 1, 2] {
        assert_eq!(border.admit(&parts[part]), frame(&[]));
    }
    assert_eq!(border.admit(&parts[3]), frame(&[offer("rover/battery", &schema)]));
}

#[test]
fn an_offer_that_is_too_long_is_not_kept() {
    let mut border = border();
    for part in in_parts(&offer("battery", &[5; 2 * MAX_SCHEMA]), 5000) {
        assert_eq!(border.admit(&part), frame(&[]));
    }
    assert!(border.lanes[1].as_ref().is_some_and(|partial| partial.bytes.len() <= MAX_SCHEMA));
}

#[test]
fn samples_and_malformed_frames_pass_unchanged() {
    let data = Message::Data(Data { channel: 1, turn: 2, count: 1, rows: &[5; 900] });
    let lone = [frame(&[Message::Poll, Message::Lone { channel: 1, turn: 2 }]), vec![5; 9]].concat();
    let (mut border, malformed) = (border(), [vec![], vec![1], vec![0, 0, 0, 3, 99, 5], vec![0, 0, 0, 5, 1]]);
    for frame in in_parts(&data, 400).into_iter().chain([frame(&[data]), lone]).chain(malformed) {
        assert_eq!(border.admit(&frame), frame);
    }
}
