//! Self-test and gyroscope calibration, which both average the chip's data registers.

use embedded_hal_async::delay::DelayNs;

use super::channel::Kind;
use super::packet::parse_axes;
use super::registers::SELF_TEST_CONFIG;
use super::schedule::{Rate, Schedule};
use super::setup::RANGE_SETTLE_MS;
use super::{Error, Icm42688, RegisterBus};
use crate::sensor::Output;

/// The factory's codes are for ±2 g and ±250 °/s.
const SELF_TEST_RANGE_CODE: u8 = 3;
const SELF_TEST_READINGS: u16 = 50;

const CALIBRATION_READINGS: u16 = 250;
/// A gyroscope whose readings spread by more than this, in rad/s, is being moved.
const SPREAD_AT_REST: f32 = 2f32.to_radians();
/// A steady rate above this, in rad/s, is a turn and not a bias.
const LARGEST_BIAS: f32 = 3f32.to_radians();

const WHILE_MEASURING: Schedule = Schedule { rate: Rate::DEFAULT, watermark: 1 };

/// One axis over many readings, in counts.
#[derive(Clone, Copy)]
struct Tally {
    sum: i32,
    readings: u16,
    lowest: i16,
    highest: i16,
}

impl Tally {
    const EMPTY: Self = Self { sum: 0, readings: 0, lowest: i16::MAX, highest: i16::MIN };

    fn add(&mut self, count: i16) {
        self.sum += i32::from(count);
        self.readings += 1;
        self.lowest = self.lowest.min(count);
        self.highest = self.highest.max(count);
    }

    /// NaN without readings, which fails every check.
    fn mean(self) -> f32 {
        self.sum as f32 / f32::from(self.readings)
    }

    fn spread(self) -> f32 {
        f32::from(self.highest) - f32::from(self.lowest)
    }
}

impl<B: RegisterBus, P, D: DelayNs> Icm42688<B, P, D> {
    /// Whether every axis of one sensor answers the chip's own test force as it did in the factory.
    pub(super) async fn self_test(&mut self, kind: &Kind, out: &mut impl Output) -> Result<bool, Error<B::Error>> {
        self.drain(out).await?;
        self.power_up_if_off().await?;
        // Out of `self` for now, so that no sample of the test is published.
        let stream = self.stream.take();
        let passed = self.responds_to_test_force(kind, out).await?;
        let Some(stream) = stream else {
            return self.power_down().await.map(|()| passed);
        };
        self.set_rate_and_ranges(stream.schedule.rate).await?;
        self.delay.delay_ms(kind.self_test_settle_ms).await;
        self.stream = Some(stream);
        self.resume_stream(out).await?;
        Ok(passed)
    }

    async fn responds_to_test_force(&mut self, kind: &Kind, out: &mut impl Output) -> Result<bool, Error<B::Error>> {
        self.set_sampling(Rate::DEFAULT, SELF_TEST_RANGE_CODE, SELF_TEST_RANGE_CODE).await?;
        self.delay.delay_ms(RANGE_SETTLE_MS).await;
        let free = self.tally(kind, SELF_TEST_READINGS, out).await?;
        self.registers.set(SELF_TEST_CONFIG, [kind.self_test_bits]).await?;
        self.delay.delay_ms(kind.self_test_settle_ms).await;
        let pushed = self.tally(kind, SELF_TEST_READINGS, out).await?;
        self.registers.set(SELF_TEST_CONFIG, [0]).await?;

        let codes = self.registers.read::<3>(kind.self_test_codes).await?;
        Ok(free.into_iter().zip(pushed).zip(codes).all(|((free, pushed), code)| {
            let response = (pushed.mean() - free.mean()).abs();
            match code {
                0 => response >= kind.least_self_test_response,
                _ => (0.5..1.5).contains(&(response / factory_response(code))),
            }
        }))
    }

    /// The gyroscope's mean reading in rad/s, or `None` if it is not at rest. Samples go on meanwhile.
    pub(super) async fn measure_gyro_bias(
        &mut self,
        out: &mut impl Output,
    ) -> Result<Option<[f32; 3]>, Error<B::Error>> {
        self.power_up_if_off().await?;
        let tallies = self.tally(self.gyro.kind, CALIBRATION_READINGS, out).await?;
        if self.stream.is_none() {
            self.power_down().await?;
        }
        let step = self.gyro.step();
        let at_rest = tallies
            .iter()
            .all(|axis| axis.spread() * step <= SPREAD_AT_REST && axis.mean().abs() * step <= LARGEST_BIAS);
        Ok(at_rest.then(|| tallies.map(|axis| axis.mean() * step)))
    }

    async fn power_up_if_off(&mut self) -> Result<(), Error<B::Error>> {
        match self.stream {
            Some(_) => Ok(()),
            None => self.power_up(WHILE_MEASURING).await,
        }
    }

    /// Reads a sensor once a millisecond, and keeps a running stream's FIFO from overflowing.
    async fn tally(
        &mut self,
        kind: &Kind,
        readings: u16,
        out: &mut impl Output,
    ) -> Result<[Tally; 3], Error<B::Error>> {
        let mut tallies = [Tally::EMPTY; 3];
        for _ in 0..readings {
            self.delay.delay_ms(1).await;
            if let Some(counts) = parse_axes(self.registers.read(kind.data).await?) {
                tallies.iter_mut().zip(counts).for_each(|(tally, count)| tally.add(count));
            }
            self.drain(out).await?;
        }
        Ok(tallies)
    }
}

/// The response in counts that the factory measured. Each step of its code is 1 %.
fn factory_response(code: u8) -> f32 {
    (1..code).fold(2620.0, |response, _| response * 1.01)
}
