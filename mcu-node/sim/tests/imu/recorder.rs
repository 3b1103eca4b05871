//! What a driver has published.

use orbus_mcu::sensors::SensorAccel;
use orbus_mcu::{Clock, Message, Output};

use crate::clock::TestClock;

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub timestamp: u64,
    pub axes: [f32; 3],
    pub temperature: f32,
    pub published_at: u64,
}

#[derive(Default)]
pub struct Topic {
    pub samples: Vec<Sample>,
    pub missed: u64,
    /// Step and offset of x, y, z and temperature.
    pub scales: [(f32, f32); 4],
}

impl Topic {
    pub fn intervals(&self) -> impl Iterator<Item = u64> {
        self.samples.windows(2).map(|pair| pair[1].timestamp - pair[0].timestamp)
    }

    pub fn step(&self) -> f32 {
        self.scales[0].0
    }

    pub fn latest(&self) -> Sample {
        *self.samples.last().unwrap()
    }
}

/// Keeps what the driver publishes, and checks what must hold for every sample.
pub struct Recorder {
    pub clock: &'static TestClock,
    pub topics: [Topic; 2],
}

impl Output for Recorder {
    fn now(&self) -> u64 {
        self.clock.now()
    }

    fn publish<T: Message>(&mut self, topic: usize, sample: &T) {
        // The two topics have the same fields.
        let SensorAccel { timestamp, x, y, z, temperature } =
            SensorAccel::from_bytes(sample.to_bytes().as_ref()).unwrap();
        let topic = &mut self.topics[topic];
        for (value, (step, offset)) in [x, y, z].into_iter().zip(topic.scales) {
            let count = ((value - offset) / step).round() as i16;
            assert_eq!((f32::from(count) * step + offset).to_bits(), value.to_bits());
        }
        let published_at = self.clock.now();
        assert!(timestamp <= published_at);
        assert!(topic.samples.last().is_none_or(|last| last.timestamp < timestamp));
        topic.samples.push(Sample { timestamp, axes: [x, y, z], temperature, published_at });
    }

    fn count_missed(&mut self, topic: usize, count: u32) {
        self.topics[topic].missed += u64::from(count);
    }

    fn set_scale(&mut self, topic: usize, fields: &[&str], step: f32, offset: f32) {
        for field in fields {
            let index = ["x", "y", "z", "temperature"].iter().position(|name| name == field);
            self.topics[topic].scales[index.unwrap()] = (step, offset);
        }
    }
}
