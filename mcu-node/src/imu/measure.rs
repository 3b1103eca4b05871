//! Self-test and gyroscope calibration, which both average the chip's data registers.

use embedded_hal_async::delay::DelayNs;

use super::Imu;
use super::channel::Kind;
use super::chip::{Chip, Outcome};
use super::requests::RANGE_SETTLE_MS;
use super::schedule::Schedule;
use crate::sensor::Output;

const SELF_TEST_READINGS: u16 = 50;

const CALIBRATION_READINGS: u16 = 250;
/// A gyroscope whose readings spread by more than this, in rad/s, is being moved.
const SPREAD_AT_REST: f32 = 2f32.to_radians();
/// A steady rate above this, in rad/s, is a turn and not a bias.
const LARGEST_BIAS: f32 = 3f32.to_radians();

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

impl<C: Chip, P, D: DelayNs> Imu<C, P, D> {
    /// Whether every axis of one sensor answers the chip's own test force as its maker says it should.
    pub(super) async fn self_test(&mut self, kind: &Kind, out: &mut impl Output) -> Outcome<C, bool> {
        self.drain(out).await?;
        self.power_up_if_off().await?;
        // Out of `self` for now, so that no sample of the test is published.
        let stream = self.stream.take();
        let passed = self.responds_to_test_force(kind, out).await?;
        let Some(stream) = stream else {
            return self.power_down().await.map(|()| passed);
        };
        self.chip.set_sampling(stream.schedule.rate, self.ranges()).await?;
        self.delay.delay_ms(kind.self_test_settle_ms).await;
        self.stream = Some(stream);
        self.resume_stream(out).await?;
        Ok(passed)
    }

    async fn responds_to_test_force(&mut self, kind: &Kind, out: &mut impl Output) -> Outcome<C, bool> {
        let ranges = [&C::SPEC.accel, &C::SPEC.gyro].map(|kind| kind.self_test_halvings);
        self.chip.set_sampling(C::SPEC.default_rate, ranges).await?;
        self.delay.delay_ms(RANGE_SETTLE_MS).await;
        let free = self.tally(kind, SELF_TEST_READINGS, out).await?;
        self.chip.push(Some(kind)).await?;
        self.delay.delay_ms(kind.self_test_settle_ms).await;
        let pushed = self.tally(kind, SELF_TEST_READINGS, out).await?;
        self.chip.push(None).await?;

        let mut axes = free.into_iter().zip(pushed).zip(self.chip.sound_responses(kind).await?);
        Ok(axes.all(|((free, pushed), sound)| sound.contains(&(pushed.mean() - free.mean()).abs())))
    }

    /// The gyroscope's mean reading in rad/s, or `None` if it is not at rest. Samples go on meanwhile.
    pub(super) async fn measure_gyro_bias(&mut self, out: &mut impl Output) -> Outcome<C, Option<[f32; 3]>> {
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

    async fn power_up_if_off(&mut self) -> Outcome<C> {
        if self.stream.is_some() {
            return Ok(());
        }
        let schedule = Schedule { rate: C::SPEC.default_rate, watermark: 1 };
        self.chip.power_up(schedule, self.ranges(), &mut self.delay).await
    }

    /// Reads a sensor once a millisecond, and keeps a running stream's FIFO from overflowing.
    async fn tally(&mut self, kind: &Kind, readings: u16, out: &mut impl Output) -> Outcome<C, [Tally; 3]> {
        let mut tallies = [Tally::EMPTY; 3];
        for _ in 0..readings {
            self.delay.delay_ms(1).await;
            if let Some(counts) = self.chip.read_axes(kind).await? {
                tallies.iter_mut().zip(counts).for_each(|(tally, count)| tally.add(count));
            }
            self.drain(out).await?;
        }
        Ok(tallies)
    }
}
