//! Why the driver failed.

/// Why the driver failed. `E` is the bus's error. Starting it again resets the chip.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error<E> {
    /// A transfer failed.
    #[error("the bus to the ICM-42688-P failed: {0:?}")]
    Bus(E),
    /// Another chip answers, or none.
    #[error("WHO_AM_I reads {0:#04x}, not the ICM-42688-P's 0x47: check the wiring and the part")]
    WrongIdentity(u8),
    /// The chip did not confirm its reset.
    #[error("the ICM-42688-P did not complete its reset")]
    ResetFailed,
    /// A setting did not read back as it was written.
    #[error("ICM-42688-P register {address:#04x} reads {found:#04x} after {written:#04x} was written")]
    SettingLost {
        /// The register, in bank 0.
        address: u8,
        /// The value that it should have.
        written: u8,
        /// The value that it has.
        found: u8,
    },
    /// The chip's timestamp counter is not running.
    #[error("the ICM-42688-P's timestamp counter stands still")]
    CounterStopped,
    /// The interrupt pin could not be read.
    #[error("the pin on the ICM-42688-P's INT1 cannot be read")]
    Pin,
    /// The interrupt is long overdue.
    #[error("the ICM-42688-P raised no interrupt: check the wire to INT1")]
    NoInterrupt,
    /// The chip is on, but gives no samples.
    #[error("the ICM-42688-P has stopped giving samples")]
    NoSamples,
    /// The chip has lost its settings.
    #[error("the ICM-42688-P has reset itself: check its supply")]
    UnexpectedReset,
    /// The driver was waited on without a successful start.
    #[error("the ICM-42688-P has not been started")]
    NotStarted,
}
