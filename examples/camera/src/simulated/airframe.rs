//! Stands in for an autopilot: it flies straight to where it is sent, and reports where it is.

use super::Exposure;
use crate::mission::{metres, offset};
use crate::{VEHICLE_ATTITUDE, VEHICLE_COMMAND, VEHICLE_COMMAND_ACK, VEHICLE_GLOBAL_POSITION, VEHICLE_LOCAL_POSITION};
use crate::{VehicleAttitude, VehicleCommand, VehicleCommandAck, VehicleGlobalPosition, VehicleLocalPosition};
use orbus_mcu::{Bus, Error};
use orbus_sim::VirtualClock;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

/// Where it hovers at first.
pub const HOME: VehicleGlobalPosition = VehicleGlobalPosition { timestamp: 0, lat: 47.4, lon: 8.5, alt: 560.0 };
const REPORT_EVERY: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Default)]
struct Leg {
    from: [f64; 2],
    to: [f64; 2],
    began: u64,
    speed: f64,
}

/// A simulated aircraft. Clones are the same one.
#[derive(Clone, Default)]
pub struct Airframe(Rc<Cell<Leg>>);

impl Airframe {
    /// Its place and attitude at a true time of its present leg. It heads north, and rocks in the wind.
    pub fn at(&self, time: u64) -> Exposure {
        let Leg { from, to, began, speed } = self.0.get();
        let way = [to[0] - from[0], to[1] - from[1]];
        let share = (speed * (time - began) as f64 / 1e6 / way[0].hypot(way[1])).min(1.0);
        let (sine, cosine) = (0.2 * (time as f64 / 4e5).sin() / 2.0).sin_cos();
        let q = [cosine as f32, sine as f32, 0.0, 0.0];
        Exposure { time, place: [from[0] + way[0] * share, from[1] + way[1] * share], q }
    }

    /// Obeys DO_REPOSITION, and publishes its position and attitude at 50 Hz.
    pub async fn fly(&self, bus: Bus, clock: &VirtualClock) -> Result<(), Error> {
        let (mut commands, mut acks) = (bus.subscribe(VEHICLE_COMMAND)?, bus.advertise(VEHICLE_COMMAND_ACK)?);
        let (mut local, mut global) = (bus.advertise(VEHICLE_LOCAL_POSITION)?, bus.advertise(VEHICLE_GLOBAL_POSITION)?);
        let mut attitude = bus.advertise(VEHICLE_ATTITUDE)?;
        loop {
            let (timestamp, Exposure { time, place, q }) = (bus.now(), self.at(clock.true_time()));
            local.publish(&VehicleLocalPosition {
                timestamp,
                x: place[0] as f32,
                y: place[1] as f32,
                xy_valid: true,
            })?;
            global.publish(&VehicleGlobalPosition { timestamp, ..offset(&HOME, place) })?;
            attitude.publish(&VehicleAttitude { timestamp, q })?;
            while let Some(VehicleCommand { command, param1, param5, param6, .. }) = commands.try_recv()? {
                if command == VehicleCommand::DO_REPOSITION {
                    let to = metres(&HOME, param5, param6);
                    self.0.set(Leg { from: place, to, began: time, speed: param1.into() });
                    acks.publish(&VehicleCommandAck { timestamp, command, result: VehicleCommandAck::ACCEPTED })?;
                }
            }
            clock.sleep(REPORT_EVERY).await;
        }
    }
}
