//! Publishes to the board of `orbus sim`, and times its answers. Start that and its bridge first.

use orbus_host::{Bus, Error, Message, Topic};
use std::time::Duration;

#[derive(Message)]
struct Ping {
    timestamp: u64,
    sequence: u32,
}

/// The board's `pong` has more fields, so this is read by field name.
#[derive(Message, Default)]
struct Pong {
    timestamp: u64,
    sequence: u32,
    #[orbus(time)]
    ping_timestamp: u64,
}

fn main() -> Result<(), Error> {
    let bus = Bus::open()?;
    let mut pongs = bus.subscribe_by_field_name(Topic::<Pong>::new("pong"))?;
    let mut pings = bus.advertise(Topic::new("ping"))?;
    while pings.demand().subscribers == 0 {
        pings.state_change(Duration::from_secs(5))?;
    }
    for sequence in 0..5 {
        pings.publish(&Ping { timestamp: bus.now(), sequence })?;
        let pong = pongs.recv_timeout(Duration::from_secs(1))?;
        let (there, back) =
            (pong.timestamp.saturating_sub(pong.ping_timestamp), bus.now().saturating_sub(pong.timestamp));
        println!("ping {}: {there} µs to the board, {back} µs back", pong.sequence);
    }
    Ok(())
}
