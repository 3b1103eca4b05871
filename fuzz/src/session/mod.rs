//! Real links between up to three nodes, whose frames the input damages and adds to.
//!
//! The links do the handshake and keep the clocks, so every input starts from a session that carries topics.

mod clients;
mod device;
mod end;
mod forge;
mod heap;

use arbitrary::Arbitrary;
pub use clients::{Client, Kind};
use device::Device;
pub use end::Fault;
use forge::Forgery;

/// Microseconds that pass before the first event, and after the last so that it has its effects.
const WARM_UP: u64 = 60_000;
const AFTERMATH: u64 = 60_000;
/// Longer than every timer of a link. It keeps an input short.
const MAX_TIME: u64 = 3_000_000;

/// One input.
#[derive(Arbitrary, Debug)]
pub struct Scenario<'a> {
    pub shape: Shape,
    pub baud: Baud,
    /// Whether events begin while the link starts, and not when it carries topics.
    pub is_early: bool,
    pub events: Vec<Event<'a>>,
}

/// The numbers count cables.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Shape {
    Pair = 1,
    Chain = 2,
    Cycle = 3,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Baud {
    Fast = 921_600,
    Slow = 57_600,
    Unknown = 0,
}

/// Numbers of nodes, ends and clients wrap around.
#[derive(Arbitrary, Debug)]
pub enum Event<'a> {
    Wait {
        millis: u8,
    },
    Start {
        node: u8,
        client: Client,
    },
    Stop {
        node: u8,
        client: u8,
    },
    Reboot {
        node: u8,
    },
    JumpClock {
        node: u8,
        micros: u32,
    },
    RestartLink {
        end: u8,
    },
    /// Happens to frames that reach this end from now on.
    Arm {
        end: u8,
        fault: Fault<'a>,
    },
    /// Gives this end a frame of its own at once.
    Inject {
        end: u8,
        forgery: Forgery<'a>,
        part_len: Option<u8>,
    },
}

/// How far a scenario got.
#[derive(Debug, Default)]
pub struct Tally {
    /// By tag, the messages that reached a link which was up.
    pub messages: [u32; forge::TAGS],
    /// Samples that subscribers got.
    pub samples: u32,
    /// Requests that were answered.
    pub replies: u32,
}

/// Panics if a link panics, never rests, or sends what cannot be read.
pub fn run(scenario: Scenario) -> Tally {
    let mut device = Device::new(scenario.shape as usize, scenario.baud as u32);
    device.run_for(if scenario.is_early { 0 } else { WARM_UP });
    for event in scenario.events.into_iter().take(64) {
        match event {
            Event::Wait { millis } => device.run_for((u64::from(millis) * 1000).min(MAX_TIME - device.now())),
            Event::Start { node, client } => device.start(node, client),
            Event::Stop { node, client } => device.stop(node, client),
            Event::Reboot { node } => device.reboot(node),
            Event::JumpClock { node, micros } => device.jump_clock(node, micros),
            Event::RestartLink { end } => device.end(end).restart(),
            Event::Arm { end, fault } => device.end(end).arm(fault),
            Event::Inject { end, forgery, part_len } => device.inject(end, &forgery, part_len),
        }
    }
    device.run_for(AFTERMATH);
    device.finish()
}
