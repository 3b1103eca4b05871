//! uORB's catalogue of sensor topics, with NuttX's names and fields. One that is not used costs nothing.
//!
//! # Axes
//! `x`, `y` and `z` are the sensor's own right-handed axes, as its datasheet draws them: no driver
//! rotates them to the board or the vehicle. A chip that lies flat with its top up reads about
//! +9.81 m/s² on `z`, and a positive rate on `z` while it turns anticlockwise as seen from above.
//!
//! # Memory
//! The rings of the accelerometer and gyroscope topics hold 256 samples, so that a link can repair
//! a 1 kHz stream. That is 9 KiB each on an MCU.

mod body;
mod environment;
mod gnss;
mod motion;

pub use body::*;
pub use environment::*;
pub use gnss::*;
pub use motion::*;
