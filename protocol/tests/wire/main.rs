//! Headers, messages and schemas on the wire, as `docs/protocol.md` specifies them.

mod body;
mod draw;
mod fuzzed;
mod golden;

use orbus_protocol::body::{Messages, Unreadable, Writer};
use orbus_protocol::message::Message;

/// More than any messages of these tests take.
const ROOM: usize = 1 << 17;

fn write(add: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut buffer = vec![0xaa; ROOM];
    let mut writer = Writer::new(&mut buffer);
    add(&mut writer);
    let len = writer.finish();
    buffer[..len].to_vec()
}

fn encode(messages: &[Message]) -> Vec<u8> {
    write(|writer| messages.iter().for_each(|message| assert!(writer.push(message, ROOM))))
}

fn decode(bytes: &[u8]) -> Result<Vec<Message<'_>>, Unreadable> {
    Messages(bytes).collect()
}

/// Adds a message as a link does, with its rows written in place if it has any.
fn push_in_place(writer: &mut Writer, message: &Message, limit: usize) -> bool {
    let mut blank = message.clone();
    let (Message::Data(data) | Message::Marked(_, data)) = &mut blank else { return writer.push(message, limit) };
    let rows = std::mem::take(&mut data.rows);
    let fill = |room: &mut [u8]| {
        room.get_mut(..rows.len()).map(|room| room.copy_from_slice(rows)).map(|()| rows.len()).ok_or(())
    };
    writer.push_with(&blank, limit, fill).is_ok()
}
