//! The module that makes geotags.

use crate::history::History;
use crate::{CAMERA_CAPTURE, CameraCapture, CameraTrigger, TRIGGERS, VEHICLE_ATTITUDE, VEHICLE_GLOBAL_POSITION};
use crate::{VehicleAttitude, VehicleGlobalPosition};
use orbus_core::MAX_QUEUE;
use orbus_module::select::{Either4, select4};
use orbus_module::{Arguments, Context, Failure, Module, Platform};
use std::collections::VecDeque;
use std::fmt::{self, Write};

/// How long a trigger waits for a later position and attitude, in microseconds.
const PATIENCE: u64 = 1_000_000;

/// Joins `camera_trigger` with the position and attitude of its moment into `camera_capture`.
#[derive(Default)]
pub struct Feedback {
    uses_hot_shoe: bool,
    positions: History<VehicleGlobalPosition>,
    attitudes: History<VehicleAttitude>,
    /// Each with the time at which it stops waiting.
    waiting: VecDeque<(CameraTrigger, u64)>,
    tagged: u64,
    unplaced: u64,
    missed: u64,
    last_seq: Option<u32>,
}

impl Feedback {
    /// The bus does not count what a board publishes while its link is down, but the sequence shows it.
    fn count_gap_before(&mut self, seq: u32) {
        let Some(last) = self.last_seq.replace(seq) else { return };
        self.missed += u64::from(if seq > last { seq - last - 1 } else { seq });
    }

    fn next_geotag(&mut self, now: u64) -> Option<CameraCapture> {
        loop {
            let &(CameraTrigger { timestamp, timestamp_utc, seq, feedback }, until) = self.waiting.front()?;
            if now < until && !(self.positions.reaches(timestamp) && self.attitudes.reaches(timestamp)) {
                return None;
            }
            self.waiting.pop_front();
            let Some((position, attitude)) = self.positions.at(timestamp).zip(self.attitudes.at(timestamp)) else {
                self.unplaced += 1;
                continue;
            };
            self.tagged += 1;
            let (VehicleGlobalPosition { lat, lon, alt, .. }, q) = (position, attitude.q);
            return Some(CameraCapture { timestamp, timestamp_utc, seq, lat, lon, alt, q, confirmed: feedback });
        }
    }
}

impl<P: Platform> Module<P> for Feedback {
    const USAGE: &'static str = "\
Publishes a geotag on camera_capture for each shot, with the position and attitude of its moment.

start
  --hot-shoe  Tag the exposures that the hot shoe reports, and not the shots that were asked for
";
    type Devices = ();

    fn new(arguments: &mut Arguments) -> Result<Self, Failure> {
        Ok(Self { uses_hot_shoe: arguments.flag("--hot-shoe"), ..Self::default() })
    }

    async fn run(&mut self, context: &Context<'_, P>, (): &mut ()) -> Result<(), Failure> {
        let bus = context.bus();
        let (mut triggers, mut geotags) = (bus.subscribe(TRIGGERS)?, bus.advertise(CAMERA_CAPTURE)?);
        let (mut positions, mut attitudes) =
            (bus.subscribe(VEHICLE_GLOBAL_POSITION)?, bus.subscribe(VEHICLE_ATTITUDE)?);
        [&mut *triggers, &mut *positions, &mut *attitudes]
            .into_iter()
            .try_for_each(|all| all.set_backlog(MAX_QUEUE))?;
        loop {
            let timeout = context.sleep_until(self.waiting.front().map_or(u64::MAX, |(_, until)| *until));
            let wake = select4(positions.recv_async(), attitudes.recv_async(), triggers.recv_async(), timeout);
            let woken = context.wait(self, wake).await;
            // At a stop, those that wait are tagged with what is known.
            let now = if woken.is_some() { bus.now() } else { u64::MAX };
            match woken {
                Some(Either4::First(position)) => self.positions.add(position?),
                Some(Either4::Second(attitude)) => self.attitudes.add(attitude?),
                Some(Either4::Third(trigger)) => {
                    let wanted = Some(trigger?).filter(|trigger| trigger.feedback == self.uses_hot_shoe);
                    self.waiting.extend(wanted.map(|trigger| (trigger, now + PATIENCE)));
                    wanted.into_iter().for_each(|trigger| self.count_gap_before(trigger.seq));
                }
                Some(Either4::Fourth(())) | None => {}
            }
            geotags.publish_batch(&Vec::from_iter(std::iter::from_fn(|| self.next_geotag(now))))?;
            if now == u64::MAX {
                return Ok(());
            }
        }
    }

    fn status(&self, reply: &mut dyn Write) -> fmt::Result {
        let Self { tagged, unplaced, missed, .. } = self;
        writeln!(reply, "geotags: {tagged}\nshots without a position or an attitude: {unplaced}")?;
        writeln!(reply, "shots that never arrived: {missed}")
    }
}
