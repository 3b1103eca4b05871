//! Runs orbus firmware without hardware: chip models, a virtual clock and faulty links.
//!
//! ```
//! use orbus_mcu::icm42688::Icm42688;
//! use orbus_mcu::{run_sensor, sensors::SENSOR_ACCEL};
//! use orbus_sim::{Board, Simulation, Wire, icm42688::Icm42688Model, motion::Wobble};
//! use std::time::Duration;
//!
//! let sim = Simulation::new(7);
//! let (board, host) = (sim.add(Board::mcu("imu-board").drift_ppm(100)), sim.add(Board::host("linux")));
//! sim.connect(&host, &board, Wire::uart(921_600).bit_error_rate(1e-5));
//! board.on_boot(async |bus, clock| {
//!     let chip = Icm42688Model::new(clock, Wobble::default());
//!     let _ = run_sensor(&bus, &mut Icm42688::new(chip.spi(), chip.interrupt_pin(), clock)).await;
//! });
//!
//! let mut accel = host.bus().subscribe(SENSOR_ACCEL)?;
//! assert!(sim.run_until(Duration::from_secs(1), || accel.check()));
//!
//! board.reset();
//! sim.run_for(Duration::from_millis(500));
//! assert!(host.bus().now() - accel.latest()?.unwrap().timestamp < 50_000);
//! # Ok::<(), orbus_mcu::Error>(())
//! ```
#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

pub mod icm42688;
pub mod imu;
pub mod lsm6dso;
pub mod motion;
#[cfg(feature = "std")]
mod simulation;

#[cfg(all(feature = "std", unix))]
pub use simulation::Socket;
#[cfg(feature = "std")]
pub use simulation::{Board, Cable, Node, Simulation, VirtualClock, Wire};
