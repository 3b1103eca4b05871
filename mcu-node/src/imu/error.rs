//! Why the driver failed.

/// Why the driver failed. `E` is the bus's error. Starting it again resets the chip.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error<E> {
    /// A transfer failed.
    #[error("the bus to the IMU failed: {0:?}")]
    Bus(E),
    /// Another chip answers, or none.
    #[error("WHO_AM_I reads {found:#04x}, not {expected:#04x}: check the wiring and the part")]
    WrongIdentity {
        /// What WHO_AM_I reads.
        found: u8,
        /// What it reads on the chip that the driver is for.
        expected: u8,
    },
    /// The chip did not confirm its reset.
    #[error("the IMU did not complete its reset")]
    ResetFailed,
    /// A setting did not read back as it was written.
    #[error("IMU register {address:#04x} reads {found:#04x} after {written:#04x} was written")]
    SettingLost {
        /// The register.
        address: u8,
        /// The value that it should have.
        written: u8,
        /// The value that it has.
        found: u8,
    },
    /// The chip's timestamp counter is not running, or gives no steady reading.
    #[error("the IMU's timestamp counter stands still or cannot be read")]
    CounterStopped,
    /// The interrupt pin could not be read.
    #[error("the pin on the IMU's INT1 cannot be read")]
    Pin,
    /// The chip gives samples, but its interrupt is long overdue.
    #[error("the IMU raised no interrupt: check the wire to INT1")]
    NoInterrupt,
    /// The chip is on, but gives no samples.
    #[error("the IMU has stopped giving samples")]
    NoSamples,
    /// The chip has lost its settings.
    #[error("the IMU has reset itself: check its supply")]
    UnexpectedReset,
    /// The driver was waited on without a successful start.
    #[error("the IMU has not been started")]
    NotStarted,
}
