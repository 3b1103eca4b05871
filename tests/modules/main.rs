//! Modules on a simulated board, commanded over a noisy link in virtual time.

mod commands;
mod probe;
mod rig;
mod waking;
