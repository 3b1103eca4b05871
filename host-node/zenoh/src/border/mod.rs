//! Makes a peer's whole device look like one node, whose topics all bear its name.
//!
//! A plain link would join the two buses into one tree, in which the `battery` of two vehicles is one topic, the
//! names of their MCUs clash, and two ground stations close a cycle. So each end rewrites the frames that it receives.

use orbus_core::link::split_address;
use orbus_core::schema::MAX_SCHEMA;
use orbus_protocol::body::{HEADER_LEN, Messages};
use orbus_protocol::codec::Wire;
use orbus_protocol::message::{Hello, Message, Offer, Part, Reach};
use std::ops::RangeInclusive;

/// The tags of the messages that hold samples.
const SAMPLES: RangeInclusive<u8> = 8..=10;
/// More than any other message takes beside a schema.
const MESSAGE_ROOM: usize = 512;

/// A message in parts that is no sample, as far as it has come.
struct Partial {
    id: u8,
    total: u32,
    bytes: Vec<u8>,
}

pub struct Border {
    here: String,
    peer: String,
    lanes: [Option<Partial>; 2],
}

impl Border {
    pub fn new(here: &str, peer: &str) -> Self {
        Self { here: here.into(), peer: peer.into(), lanes: [None, None] }
    }

    /// The frame as the link is to see it. What is malformed stays so, for the link to judge.
    pub fn admit(&mut self, frame: &[u8]) -> Vec<u8> {
        let (header, mut rest) = frame.split_at(HEADER_LEN.min(frame.len()));
        let (mut admitted, mut messages) = (Vec::with_capacity(frame.len()), Messages(rest));
        admitted.extend(header);
        while let Some(Ok(message)) = messages.next() {
            let is_replaced = match message {
                Message::Part(part) => self.join(part, &mut admitted),
                other => self.rewrite(other, &mut admitted),
            };
            if !is_replaced {
                admitted.extend(&rest[..rest.len() - messages.0.len()]);
            }
            rest = messages.0;
        }
        admitted.extend(rest);
        admitted
    }

    /// Adds another message in this one's place, if it needs one, and returns whether it did.
    fn rewrite(&self, message: Message, out: &mut Vec<u8>) -> bool {
        match message {
            // A peer that could rename this node could pass its own topics off as this node's.
            Message::Hello(hello) => append(&Message::Hello(Hello { calls_you: "", ..hello }), 0, out),
            Message::Reach(Reach { standing, is_hub, mut nodes, .. }) => {
                nodes.truncate(1);
                // With no names in it, nothing is offered a second time under this node's name.
                let alone = Reach { standing, is_hub, nodes, is_large: true, has_large: true, ..Reach::default() };
                append(&Message::Reach(alone), 0, out);
            }
            Message::Offer(offer) => {
                let name = &match split_address(offer.name) {
                    (None, topic) => format!("{}/{topic}", self.peer),
                    (Some(node), topic) if node == self.here => topic.into(),
                    (Some(_), _) => return true,
                };
                append(&Message::Offer(Offer { name, ..offer }), offer.schema.len(), out);
            }
            _ => return false,
        }
        true
    }

    /// Holds back a part unless it is a sample's, and returns whether it did. The last adds the whole message.
    fn join(&mut self, Part { id, total, offset, bytes }: Part, out: &mut Vec<u8>) -> bool {
        let lane = &mut self.lanes[usize::from(id & 1)];
        if offset == 0 {
            let is_sample = bytes.first().is_some_and(|tag| SAMPLES.contains(tag));
            *lane = (!is_sample).then(|| Partial { id, total, bytes: Vec::new() });
        }
        let Some(partial) = lane else { return false };
        let is_next = (id, total, offset as usize) == (partial.id, partial.total, partial.bytes.len());
        if is_next && partial.bytes.len() + bytes.len() <= MAX_SCHEMA + MESSAGE_ROOM {
            partial.bytes.extend(bytes);
        }
        if let Some(whole) = lane.take_if(|partial| partial.bytes.len() == partial.total as usize)
            && let Some(Ok(message)) = Messages(&whole.bytes).next()
        {
            self.rewrite(message, out);
        }
        true
    }
}

/// Leaves out a message that does not fit, as its names are then longer than any valid one.
fn append(message: &Message, schema_len: usize, out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + schema_len + MESSAGE_ROOM, 0);
    let len = message.encode(&mut out[start..]).unwrap_or(0);
    out.truncate(start + len);
}

#[cfg(test)]
mod tests;
