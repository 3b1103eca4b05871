//! From the FIFO to published samples.

use embedded_hal_async::delay::DelayNs;
use orbus_core::sensors::{SensorAccel, SensorGyro};

use super::channel::{self, ACCEL, Channel, GYRO};
use super::chip_clock::{self, ChipClock, ChipTime, CounterReading};
use super::packet::{PACKET_SIZE, Packet};
use super::registers::*;
use super::schedule::Schedule;
use super::timeline::Timeline;
use super::{Error, Icm42688, RegisterBus};
use crate::sensor::Output;

/// The buffer for these is part of the sensor's task.
const PACKETS_PER_BURST: usize = 16;
/// The chip's speed is first measured over this time.
const FIRST_BASELINE_MS: u32 = 15;
/// A reader that is held up for longer can no longer tell which turn of the counter a stamp is from.
const LONGEST_READ_MICROS: u64 = 250_000;

/// What the driver knows while the chip runs.
pub struct Stream {
    pub schedule: Schedule,
    /// Whether the last read of the FIFO gave nothing.
    pub found_nothing: bool,
    clock: ChipClock,
    timeline: Timeline,
    /// When the FIFO's count was last read.
    counted_at: ChipTime,
    last_packet_at: u64,
    temperature: i8,
}

impl Stream {
    fn publish(&mut self, packet: Packet, taken: ChipTime, accel: &Channel, gyro: &Channel, out: &mut impl Output) {
        let (timestamp, lost) = self.timeline.place(taken, &self.clock, self.last_packet_at);
        for (topic, counts) in [(ACCEL, packet.accel), (GYRO, packet.gyro)] {
            let missed = lost.saturating_add(counts.is_none().into());
            if missed > 0 {
                out.missed(topic, missed);
            }
        }
        self.temperature = packet.temperature.unwrap_or(self.temperature);
        let temperature = channel::celsius(self.temperature);
        if let Some([x, y, z]) = packet.accel.map(|counts| accel.values(counts)) {
            out.publish(ACCEL, &SensorAccel { timestamp, x, y, z, temperature });
        }
        if let Some([x, y, z]) = packet.gyro.map(|counts| gyro.values(counts)) {
            out.publish(GYRO, &SensorGyro { timestamp, x, y, z, temperature });
        }
    }
}

impl<B: RegisterBus, P, D: DelayNs> Icm42688<B, P, D> {
    pub(super) async fn begin_stream(
        &mut self,
        schedule: Schedule,
        out: &mut impl Output,
    ) -> Result<(), Error<B::Error>> {
        self.power_up(schedule).await?;
        let first = self.registers.read_counter(out, |_| false).await?;
        self.delay.delay_ms(FIRST_BASELINE_MS).await;
        let second = self.registers.read_counter(out, |_| false).await?;
        if first.counter == second.counter {
            return Err(Error::CounterStopped);
        }
        let mut clock = ChipClock::new(first);
        clock.observe(second);

        self.registers.discard_fifo().await?;
        let now = out.now();
        let counted_at = clock.chip_time_at(now);
        self.accel.state_scale(out);
        self.gyro.state_scale(out);
        self.stream = Some(Stream {
            schedule,
            found_nothing: false,
            clock,
            timeline: Timeline::new(schedule.rate, counted_at),
            counted_at,
            last_packet_at: now,
            temperature: 0,
        });
        Ok(())
    }

    /// Changes rate and watermark without stopping the sensors or discarding a sample.
    pub(super) async fn reschedule(&mut self, new: Schedule, out: &mut impl Output) -> Result<(), Error<B::Error>> {
        let old = self.running()?.schedule;
        if new == old {
            return Ok(());
        }
        self.drain(out).await?;
        self.set_watermark(new.watermark).await?;
        if new.rate != old.rate {
            self.set_rate_and_ranges(new.rate).await?;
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
    pub(super) async fn resume_stream(&mut self, out: &mut impl Output) -> Result<(), Error<B::Error>> {
        self.registers.discard_fifo().await?;
        self.running()?.last_packet_at = out.now();
        Ok(())
    }

    /// Publishes what the FIFO holds, if the chip is running.
    pub(super) async fn drain(&mut self, out: &mut impl Output) -> Result<(), Error<B::Error>> {
        let Some(stream) = &mut self.stream else {
            return Ok(());
        };
        let began = out.now();
        let [status, count @ ..] = self.registers.read::<3>(INT_STATUS).await?;
        let counted = out.now();
        if status & RESET_DONE != 0 {
            return Err(Error::UnexpectedReset);
        }
        if stream.clock.wants_reading(counted) {
            let is_good = |reading| !stream.clock.distrusts(reading);
            let reading = self.registers.read_counter(out, is_good).await?;
            stream.clock.observe(reading);
        }
        stream.counted_at = stream.clock.chip_time_at(counted);
        stream.found_nothing = true;

        let mut left = u32::from(u16::from_be_bytes(count));
        let mut buffer = [[0; PACKET_SIZE]; PACKETS_PER_BURST];
        'bursts: while left > 0 {
            let burst = &mut buffer[..PACKETS_PER_BURST.min(left as usize)];
            self.registers.read_into(FIFO_DATA, burst.as_flattened_mut()).await?;
            let now = out.now();
            if now.saturating_sub(began) > LONGEST_READ_MICROS {
                stream.last_packet_at = now;
                break;
            }
            for bytes in burst.iter() {
                let Some(packet) = Packet::parse(bytes) else {
                    // There is no other way to find where a packet begins.
                    self.registers.discard_fifo().await?;
                    break 'bursts;
                };
                let guess = stream.timeline.guess_oldest(left, stream.counted_at);
                let taken = chip_clock::stamp_time(packet.stamp, guess);
                (stream.last_packet_at, stream.found_nothing) = (now, false);
                stream.publish(packet, taken, &self.accel, &self.gyro, out);
                left -= 1;
            }
        }
        if began.saturating_sub(stream.last_packet_at) > stream.schedule.patience_micros().into() {
            return Err(Error::NoSamples);
        }
        Ok(())
    }

    pub(super) fn running(&mut self) -> Result<&mut Stream, Error<B::Error>> {
        self.stream.as_mut().ok_or(Error::NotStarted)
    }
}

impl<B: RegisterBus> Registers<B> {
    async fn discard_fifo(&mut self) -> Result<(), Error<B::Error>> {
        self.write(SIGNAL_PATH_RESET, &[FLUSH_FIFO]).await?;
        // This releases the interrupt, and uses up the zero count that the chip gives after a flush.
        let [status, ..] = self.read::<3>(INT_STATUS).await?;
        if status & RESET_DONE != 0 {
            return Err(Error::UnexpectedReset);
        }
        Ok(())
    }

    /// The first reading of the counter that `is_good`, or the best of three.
    async fn read_counter(
        &mut self,
        out: &impl Output,
        is_good: impl Fn(CounterReading) -> bool,
    ) -> Result<CounterReading, Error<B::Error>> {
        let mut best = self.latch_counter(out).await?;
        for _ in 0..2 {
            if is_good(best) {
                break;
            }
            best = core::cmp::min_by_key(best, self.latch_counter(out).await?, |reading| reading.uncertainty());
        }
        Ok(best)
    }

    async fn latch_counter(&mut self, out: &impl Output) -> Result<CounterReading, Error<B::Error>> {
        self.select_bank_of(SIGNAL_PATH_RESET).await?;
        let before = out.now();
        self.write(SIGNAL_PATH_RESET, &[LATCH_COUNTER]).await?;
        let after = out.now();
        let [low, middle, high] = self.read(LATCHED_COUNTER).await?;
        let counter = u32::from_le_bytes([low, middle, high & 0x0f, 0]);
        Ok(CounterReading { counter, before, after })
    }
}
