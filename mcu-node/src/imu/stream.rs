//! From the FIFO to published samples.

use embedded_hal_async::delay::DelayNs;
use orbus_core::sensors::{SensorAccel, SensorGyro};

use super::channel::{self, ACCEL, Channel, GYRO};
use super::chip::{Chip, Entry, Outcome, Packet};
use super::chip_clock::{CHIP_TIME_PER_MICRO, ChipClock, ChipTime, CounterReading};
use super::schedule::Schedule;
use super::timeline::Timeline;
use super::{Error, Imu};
use crate::sensor::Output;

/// A buffer of this size is part of the sensor's task.
const BURST_BYTES: usize = 256;
/// A reader that is held up for longer can no longer tell which turn of the counter a stamp is from.
const LONGEST_READ_MICROS: u64 = 250_000;
/// A stamp that is further than this from where the FIFO's count puts it was damaged on the bus.
const STAMP_DOUBT: ChipTime = 1_000_000 * CHIP_TIME_PER_MICRO;

/// What the driver knows while the chip runs.
pub struct Stream {
    pub schedule: Schedule,
    /// Whether the last read of the FIFO gave nothing.
    pub found_nothing: bool,
    pub interrupt_overdue: bool,
    clock: ChipClock,
    timeline: Timeline,
    /// When the FIFO's count was last read.
    counted_at: ChipTime,
    last_packet_at: u64,
    temperature: f32,
}

impl Stream {
    fn publish<C: Chip>(
        &mut self,
        packet: Packet,
        taken: ChipTime,
        accel: &Channel,
        gyro: &Channel,
        out: &mut impl Output,
    ) {
        let (timestamp, lost) = self.timeline.place(taken, &self.clock, self.last_packet_at);
        for (topic, counts) in [(ACCEL, packet.accel), (GYRO, packet.gyro)] {
            let missed = lost.saturating_add(counts.is_none().into());
            if missed > 0 {
                out.count_missed(topic, missed);
            }
        }
        let temperature =
            packet.temperature.map_or(self.temperature, |count| channel::celsius(count, C::SPEC.temperature_step));
        self.temperature = temperature;
        if let Some([x, y, z]) = packet.accel.map(|counts| accel.values(counts)) {
            out.publish(ACCEL, &SensorAccel { timestamp, x, y, z, temperature });
        }
        if let Some([x, y, z]) = packet.gyro.map(|counts| gyro.values(counts)) {
            out.publish(GYRO, &SensorGyro { timestamp, x, y, z, temperature });
        }
    }
}

impl<C: Chip, P, D: DelayNs> Imu<C, P, D> {
    pub(super) async fn begin_stream(&mut self, schedule: Schedule, out: &mut impl Output) -> Outcome<C> {
        let spec = C::SPEC;
        self.chip.power_up(schedule, self.ranges(), &mut self.delay).await?;
        let first = read_counter(&mut self.chip, out, |_| false).await?;
        self.delay.delay_ms(spec.first_baseline_ms).await;
        let second = read_counter(&mut self.chip, out, |_| false).await?;
        let (first, second) =
            first.zip(second).filter(|(first, second)| first.counter != second.counter).ok_or(Error::CounterStopped)?;
        let mut clock = ChipClock::new(first, spec.counter_wrap);
        clock.observe(second);

        self.chip.check_up().await?;
        self.chip.discard_fifo().await?;
        let now = out.now();
        let counted_at = clock.chip_time_at(now);
        self.accel.state_scale(spec.temperature_step, out);
        self.gyro.state_scale(spec.temperature_step, out);
        self.stream = Some(Stream {
            schedule,
            found_nothing: false,
            interrupt_overdue: false,
            clock,
            timeline: Timeline::new(schedule.rate, counted_at, spec.stamp_step),
            counted_at,
            last_packet_at: now,
            temperature: channel::celsius(0, spec.temperature_step),
        });
        Ok(())
    }

    /// Changes rate and watermark without stopping the sensors or discarding a sample.
    pub(super) async fn reschedule(&mut self, new: Schedule, out: &mut impl Output) -> Outcome<C> {
        let old = self.running()?.schedule;
        if new == old {
            return Ok(());
        }
        self.drain(out).await?;
        self.chip.set_watermark(new.watermark).await?;
        if new.rate != old.rate {
            self.chip.set_sampling(new.rate, self.ranges()).await?;
            self.running()?.timeline.mix_with(new.rate);
            self.drain(out).await?;
            let stream = self.running()?;
            stream.timeline.restart(new.rate, stream.counted_at);
        }
        let stream = self.running()?;
        stream.schedule = new;
        stream.last_packet_at = out.now();
        Ok(())
    }

    /// Goes on after something that spoiled the FIFO's samples. They will count as missed.
    pub(super) async fn resume_stream(&mut self, out: &mut impl Output) -> Outcome<C> {
        self.chip.discard_fifo().await?;
        self.running()?.last_packet_at = out.now();
        Ok(())
    }

    /// Publishes what the FIFO holds, if the chip is running.
    pub(super) async fn drain(&mut self, out: &mut impl Output) -> Outcome<C> {
        let Some(stream) = &mut self.stream else {
            return Ok(());
        };
        let began = out.now();
        let mut left = self.chip.count_entries().await?;
        let counted = out.now();
        if stream.clock.wants_reading(counted) {
            self.chip.check_up().await?;
            let is_good = |reading| !stream.clock.distrusts(reading);
            if let Some(reading) = read_counter(&mut self.chip, out, is_good).await? {
                stream.clock.observe(reading);
            }
        }
        stream.counted_at = stream.clock.chip_time_at(counted);
        stream.found_nothing = true;

        let entry_size = C::SPEC.entry_size;
        let mut buffer = [0; BURST_BYTES];
        while left > 0 {
            let burst = &mut buffer[..(BURST_BYTES / entry_size).min(left as usize) * entry_size];
            self.chip.read_entries(burst).await?;
            let now = out.now();
            if now.saturating_sub(began) > LONGEST_READ_MICROS {
                stream.last_packet_at = now;
                break;
            }
            let (mut out_of_step, mut packets) = (false, 0);
            for entry in burst.chunks_exact(entry_size) {
                let packets_left = left.div_ceil(C::SPEC.entries_per_packet);
                left -= 1;
                let packet = match self.chip.decode(entry) {
                    Entry::Packet(packet) => packet,
                    Entry::Part => continue,
                    Entry::Garbage => {
                        out_of_step = true;
                        break;
                    }
                };
                packets += 1;
                let guess = stream.timeline.guess_oldest(packets_left, stream.counted_at);
                let taken = stream.clock.unwrap(packet.stamp, guess);
                if (taken - guess).abs() <= STAMP_DOUBT {
                    (stream.last_packet_at, stream.found_nothing) = (now, false);
                    stream.publish::<C>(packet, taken, &self.accel, &self.gyro, out);
                }
            }
            // Only an empty FIFO shows where an entry begins, or stops an overflow that cuts every packet as it is read.
            if out_of_step || (packets == 0 && left > 0) {
                self.chip.discard_fifo().await?;
                break;
            }
        }
        if began.saturating_sub(stream.last_packet_at) >= stream.schedule.patience_micros().into() {
            return Err(Error::NoSamples);
        }
        Ok(())
    }

    fn running(&mut self) -> Outcome<C, &mut Stream> {
        self.stream.as_mut().ok_or(Error::NotStarted)
    }
}

/// The first reading of the counter that `is_good`, or the best of three tries.
async fn read_counter<C: Chip>(
    chip: &mut C,
    out: &impl Output,
    is_good: impl Fn(CounterReading) -> bool,
) -> Outcome<C, Option<CounterReading>> {
    let mut best = None;
    for _ in 0..3 {
        let reading = chip.read_counter(|| out.now()).await?;
        best = best.into_iter().chain(reading).min_by_key(|reading| reading.uncertainty());
        if best.is_some_and(&is_good) {
            break;
        }
    }
    Ok(best)
}
