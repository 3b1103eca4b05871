//! The module that tells a ground station of each shot.

use crate::{CameraTrigger, TRIGGERS};
use mavlink::MavHeader;
use mavlink::dialects::common::{CAMERA_TRIGGER_DATA, HEARTBEAT_DATA, MavAutopilot, MavMessage, MavState, MavType};
use orbus_core::MAX_QUEUE;
use orbus_module::select::{Either, select};
use orbus_module::{Arguments, Context, Failure, Module, Platform};
use std::marker::PhantomData;
use std::time::Duration;
use std::{fmt, io};

/// MAV_COMP_ID_ONBOARD_COMPUTER
const COMPONENT: u8 = 191;

/// Writes MAVLink 2 to its device, such as a radio's port. That may block, so give it a thread of its own.
pub struct Telemetry<W> {
    header: MavHeader,
    sent: u64,
    port: PhantomData<fn(W)>,
}

fn heartbeat() -> MavMessage {
    MavMessage::HEARTBEAT(HEARTBEAT_DATA {
        mavtype: MavType::MAV_TYPE_ONBOARD_CONTROLLER,
        autopilot: MavAutopilot::MAV_AUTOPILOT_INVALID,
        system_status: MavState::MAV_STATE_ACTIVE,
        mavlink_version: 3,
        ..HEARTBEAT_DATA::default()
    })
}

impl<P: Platform, W: io::Write> Module<P> for Telemetry<W> {
    const USAGE: &'static str = "\
Sends MAVLink's CAMERA_TRIGGER for each camera_trigger with feedback = false, and HEARTBEAT each second.

start
  --system ID     [1]
  --component ID  [191]
";
    type Devices = W;

    fn new(arguments: &mut Arguments) -> Result<Self, Failure> {
        let system_id = arguments.option("--system")?.unwrap_or(1);
        let component_id = arguments.option("--component")?.unwrap_or(COMPONENT);
        Ok(Self { header: MavHeader { system_id, component_id, sequence: 0 }, sent: 0, port: PhantomData })
    }

    async fn run(&mut self, context: &Context<'_, P>, port: &mut W) -> Result<(), Failure> {
        let (mut triggers, mut seconds) = (context.bus().subscribe(TRIGGERS)?, context.every(Duration::from_secs(1)));
        triggers.set_backlog(MAX_QUEUE)?;
        while let Some(woken) = context.wait(self, select(triggers.recv_async(), seconds.tick())).await {
            let message = match woken {
                Either::First(trigger) => {
                    let CameraTrigger { timestamp, timestamp_utc, seq, feedback: false } = trigger? else { continue };
                    self.sent += 1;
                    // A receiver tells UTC from the time since boot by its size.
                    let time_usec = if timestamp_utc == 0 { timestamp } else { timestamp_utc };
                    MavMessage::CAMERA_TRIGGER(CAMERA_TRIGGER_DATA { time_usec, seq })
                }
                Either::Second(_) => heartbeat(),
            };
            mavlink::write_v2_msg(port, self.header, &message)?;
            port.flush()?;
            self.header.sequence = self.header.sequence.wrapping_add(1);
        }
        Ok(())
    }

    fn status(&self, reply: &mut dyn fmt::Write) -> fmt::Result {
        writeln!(reply, "CAMERA_TRIGGER sent: {}", self.sent)
    }
}
