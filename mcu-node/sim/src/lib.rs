//! Runs orbus firmware without hardware: chip models, a virtual clock and faulty links.

pub mod motion;
