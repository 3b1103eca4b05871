//! One sample as a payload: a line of `orbus listen --json`, with a sequence number.

use orbus_host::RawSubscriber;
use orbus_values::{Shape, Value, json_line};
use serde::Serialize;

#[derive(Serialize)]
struct Payload<'a> {
    topic: &'a str,
    instance: u8,
    /// Counts payloads, so that a client can tell what Zenoh has dropped on the way to it.
    sequence: u64,
    /// How many samples were lost before they reached the gateway, just before this one.
    missed: u64,
    data: Value<'a>,
}

/// It serves one subscriber.
#[derive(Default)]
pub struct Encoder {
    /// The latest schema, and its shape.
    known: Option<(Vec<u8>, Shape)>,
    sequence: u64,
    missed: u64,
    text: Vec<u8>,
}

impl Encoder {
    /// `sample` is what the subscriber has just received.
    pub fn encode(&mut self, subscriber: &RawSubscriber, sample: &[u8]) -> std::io::Result<&[u8]> {
        let schema = subscriber.schema();
        self.known.take_if(|(known, _)| known != schema.as_bytes());
        let (_, shape) = self.known.get_or_insert_with(|| (schema.as_bytes().into(), Shape::of(schema.root())));
        let payload = Payload {
            topic: subscriber.topic(),
            instance: subscriber.instance(),
            sequence: self.sequence,
            missed: subscriber.missed() - self.missed,
            data: shape.value(sample),
        };
        (self.sequence, self.missed) = (self.sequence + 1, subscriber.missed());
        self.text.clear();
        json_line(&mut self.text, &payload)?;
        Ok(self.text.trim_ascii_end())
    }
}
