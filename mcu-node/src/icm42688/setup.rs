//! Resetting the chip, setting it up and turning it off.

use embedded_hal_async::delay::DelayNs;

use super::registers::*;
use super::schedule::{Rate, Schedule};
use super::{Error, Icm42688, RegisterBus};

/// Twice what the chip needs, as its oscillator may be slow.
const RESET_MICROS: u32 = 2_000;
/// The gyroscope's start-up. The chip's clock is not steady until it ends.
const START_UP_MS: u32 = 45;
/// How long samples are left unused after a change of range.
pub const RANGE_SETTLE_MS: u32 = 10;

impl<B: RegisterBus, P, D: DelayNs> Icm42688<B, P, D> {
    /// Takes the chip from any state to sampling into its FIFO.
    pub(super) async fn power_up(&mut self, schedule: Schedule) -> Result<(), Error<B::Error>> {
        self.reset().await?;

        // Only rate, range and mode may be changed once the sensors are on.
        let registers = &mut self.registers;
        registers.set(INTF_CONFIG0, [BIG_ENDIAN | COUNT_PACKETS]).await?;
        // The gyroscope's output freezes for a moment each time that it adapts its range.
        registers.update(INTF_CONFIG1, ADAPTIVE_RANGE_MASK, ADAPTIVE_RANGE_OFF).await?;
        // Fine stamps would wrap more often than the slowest rate gives a sample.
        registers.update(TMST_CONFIG, 0x1f, TIMESTAMPS_ON | TIMESTAMPS_COARSE | COUNTER_READABLE).await?;
        // A level, unlike a pulse, is still there for a wait that begins late.
        registers.set(INT_CONFIG, [INT1_ACTIVE_HIGH | INT1_PUSH_PULL | INT1_LATCHED]).await?;
        registers.update(INT_CONFIG1, SHORT_PULSE_NO_HOLD_OFF | ASYNC_RESET, SHORT_PULSE_NO_HOLD_OFF).await?;
        registers.set(FIFO_CONFIG1, [FIFO_ACCEL_GYRO_TEMPERATURE_TIME | REPEAT_WATERMARK]).await?;
        registers.set(FIFO_CONFIG, [FIFO_DROPS_OLDEST]).await?;
        self.set_watermark(schedule.watermark).await?;
        self.set_rate_and_ranges(schedule.rate).await?;

        self.registers.write(PWR_MGMT0, &[BOTH_LOW_NOISE]).await?;
        self.delay.delay_ms(START_UP_MS).await;
        self.registers.verify(PWR_MGMT0, [BOTH_LOW_NOISE]).await
    }

    /// Also turns off a chip that was left on when the MCU restarted.
    pub(super) async fn power_down(&mut self) -> Result<(), Error<B::Error>> {
        self.stream = None;
        self.identify().await?;
        self.registers.set(PWR_MGMT0, [BOTH_OFF]).await
    }

    /// Another part would take this chip's commands to mean something else.
    async fn identify(&mut self) -> Result<(), Error<B::Error>> {
        self.registers.forget_bank();
        match self.registers.read(WHO_AM_I).await? {
            [IDENTITY] => Ok(()),
            [other] => Err(Error::WrongIdentity(other)),
        }
    }

    async fn reset(&mut self) -> Result<(), Error<B::Error>> {
        self.identify().await?;
        self.registers.write(DEVICE_CONFIG, &[SOFT_RESET]).await?;
        self.delay.delay_us(RESET_MICROS).await;
        let [status] = self.registers.read(INT_STATUS).await?;
        if status & RESET_DONE == 0 {
            return Err(Error::ResetFailed);
        }
        Ok(())
    }

    pub(super) async fn set_watermark(&mut self, packets: u16) -> Result<(), Error<B::Error>> {
        // The chip does not allow a change while the interrupt is routed.
        self.registers.write(INT_SOURCE0, &[0]).await?;
        self.registers.set(FIFO_WATERMARK, packets.to_le_bytes()).await?;
        self.registers.set(INT_SOURCE0, [INT1_ON_WATERMARK]).await
    }

    pub(super) async fn set_rate_and_ranges(&mut self, rate: Rate) -> Result<(), Error<B::Error>> {
        self.set_sampling(rate, self.gyro.range_code, self.accel.range_code).await
    }

    /// One burst, so that the two sensors do not run at different rates.
    pub(super) async fn set_sampling(
        &mut self,
        rate: Rate,
        gyro_range: u8,
        accel_range: u8,
    ) -> Result<(), Error<B::Error>> {
        let configs = [gyro_range, accel_range].map(|range| range << RANGE_SHIFT | rate.code);
        self.registers.set(GYRO_CONFIG0, configs).await
    }
}
