//! Runs orbus firmware without hardware: chip models, a virtual clock and faulty links.

pub mod icm42688;
pub mod motion;
