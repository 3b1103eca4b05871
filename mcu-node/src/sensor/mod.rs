//! The sensor framework: it turns a driver on for its subscribers, and passes it their requests.

mod driver;
mod module;
mod run;

pub use driver::{Output, Plan, Sensor};
pub use module::SensorModule;
pub use run::{SensorError, run_sensor};
