//! The samples of one instance as they come from the peer.

use crate::clock::Clock;
use crate::columns::{columns, convert_times, scales_from_wire};
use crate::routes::Routing;
use orbus_core::Field;
use orbus_core::link::{Import, Offered, Scales, Stamp};
use orbus_core::platform::{Block, Platform};
use orbus_protocol::message::{self, Data, DataKind, Detail, Mark, Position, turn};
use orbus_protocol::pack::unpack;

/// What a time becomes that lies before this node's clock began. 0 would mean "unset".
const BEFORE_BOOT: u64 = 1;

#[derive(Default)]
pub struct Inflow {
    pub position: Position,
    serial: u8,
    /// Whether the run's first message has come.
    is_open: bool,
    scales: Scales,
    /// The id and rank of the last retained sample that came.
    retained: Option<(u32, u32)>,
}

/// What became of a message of samples.
pub enum Arrival {
    /// It belongs to an earlier run.
    Stale,
    Written {
        missed: u32,
        stamp: Option<Stamp>,
    },
    /// Something before it is lost, or it could not be written: the peer must hear of the new run.
    Retry,
    Malformed,
}

/// What is needed to turn a message into local samples.
pub struct Reception<'a, P: Platform> {
    pub routing: &'a Routing<P>,
    pub clock: &'a mut Clock,
    pub scratch: &'a mut [u8],
    pub base_time: u64,
    pub now: u64,
}

impl Inflow {
    /// Begins at the peer's newest sample.
    pub fn restart(&mut self) {
        (self.position.stream, self.position.mark) = (self.position.stream.wrapping_add(1), Mark::default());
        self.retry();
    }

    /// Asks for all after the present mark again.
    pub fn retry(&mut self) -> Arrival {
        (self.position.run, self.serial, self.is_open) = (self.position.run.wrapping_add(1), 0, false);
        Arrival::Retry
    }

    pub fn handle<P: Platform>(
        &mut self,
        import: &mut Import<P>,
        repairs: bool,
        detail: Option<&Detail>,
        data: Data,
        reception: Reception<P>,
    ) -> Arrival {
        let Reception { routing, clock, scratch, base_time, now } = reception;
        let run = self.position.run;
        if detail.map_or(!self.is_open && data.turn >> 6 != run & 3, |detail| detail.run != run) {
            return Arrival::Stale;
        }
        let kind = detail.map_or(DataKind::Live, |detail| detail.kind);
        let is_next = data.turn == turn(run, self.serial) && (self.is_open || detail.is_some());
        if kind == DataKind::Halted || (repairs && !is_next) {
            return self.retry();
        }
        if let Some(scales) = detail.and_then(|detail| detail.scales.as_ref()) {
            self.scales = scales_from_wire(scales);
            import.set_scales(&self.scales);
        }

        let block = import.block().clone();
        let size = block.shape().size;
        let Some(rows) = scratch.get_mut(..usize::from(data.count) * size) else { return Arrival::Malformed };
        if unpack(columns(block.schema(), &self.scales), size, data.rows, base_time, rows) != Ok(data.rows.len()) {
            return Arrival::Malformed;
        }
        convert_times(block.schema(), size, rows, |time| (clock.convert(time) as i64).max(BEFORE_BOOT as i64) as u64);
        // The age of such a sample cannot be told from its time any more, so one that can expire has.
        let expires = block.header().settings().expiry != 0;
        let expired = rows
            .chunks_exact(size)
            .rposition(|row| expires && u64::decode(row) == BEFORE_BOOT)
            .map_or(0, |last| last + 1);
        let rows = rows.get(expired * size..).unwrap_or_default();

        let mark = detail.map_or(self.position.mark.after(data.count), |detail| detail.mark);
        let stamp = detail.and_then(|detail| detail.stamp);
        let offered = stamp.map(|message::Stamp { id, rank, at, source }| Offered {
            stamp: Stamp { id, rank, at: clock.approximate(at, now).wrapping_add(import.time_asleep()), source },
            uncertainty: clock.uncertainty(),
            is_from_source: routing.is_far(source),
            previous: self.retained,
        });
        let told = mark.told.wrapping_sub(self.position.mark.told);
        let missed = told.saturating_sub((rows.len() / size) as u32);
        let (missed, mark) = match (kind, offered) {
            (DataKind::Live, _) => {
                if !import.write(rows, missed, offered, now) {
                    return self.retry();
                }
                (missed, mark)
            }
            (_, Some(offered)) if data.count == 1 => {
                // Without repair the sample itself may be among those that never came, and is then no longer missed.
                let is_news = kind == DataKind::Replay || told > 0;
                let replayed = if rows.is_empty() { Some(false) } else { import.replay(rows, offered, is_news, now) };
                let Some(is_delivered) = replayed else { return self.retry() };
                let is_recovered = is_delivered && kind == DataKind::Correction;
                (0, Mark { told: self.position.mark.told.wrapping_add(is_recovered.into()), ..self.position.mark })
            }
            _ => return Arrival::Malformed,
        };
        (self.serial, self.is_open, self.position.mark) = (self.serial.wrapping_add(1), true, mark);
        self.retained = stamp.map(|stamp| (stamp.id, stamp.rank)).or(self.retained);
        Arrival::Written { missed, stamp: offered.map(|offered| offered.stamp) }
    }
}
