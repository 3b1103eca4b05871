//! The IMUs that the simulated board can be fitted with.

use orbus_mcu::Clock;
use orbus_sim::icm42688::Icm42688Model;
use orbus_sim::imu::ImuModel;
use orbus_sim::lsm6dso::Lsm6dsoModel;
use orbus_sim::motion::Motion;

#[derive(clap::ValueEnum, Clone, Copy)]
pub enum Chip {
    /// TDK InvenSense ICM-42688-P
    Icm42688,
    /// ST LSM6DSO or LSM6DSOX
    #[value(alias = "lsm6dsox")]
    Lsm6dso,
}

impl Chip {
    pub fn model(self, clock: &'static dyn Clock, motion: impl Motion + 'static) -> ImuModel {
        match self {
            Self::Icm42688 => ImuModel::clone(&Icm42688Model::new(clock, motion)),
            Self::Lsm6dso => ImuModel::clone(&Lsm6dsoModel::new(clock, motion)),
        }
    }
}
