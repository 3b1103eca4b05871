use embedded_hal_async::i2c::I2c;
use orbus_mcu::sensors::{SENSOR_TEMP, SensorTemp};
use orbus_mcu::{Definition, DeviceInfo, Output, Plan, Sensor};

const ADDRESS: u8 = 0x48;
const READING: u8 = 0;
const POWER: u8 = 1;

pub struct Thermometer<I>(pub I);

impl<I: I2c> Sensor for Thermometer<I> {
    type Error = I::Error;
    const TOPICS: &[Definition<'_>] = &[SENSOR_TEMP.definition()];
    const DEFAULT_INTERVAL: u32 = 1_000_000;

    async fn start(&mut self, _: Plan, _: &mut impl Output) -> Result<(), I::Error> {
        self.0.write(ADDRESS, &[POWER, 1]).await
    }

    async fn stop(&mut self) -> Result<(), I::Error> {
        self.0.write(ADDRESS, &[POWER, 0]).await
    }

    async fn read(&mut self, out: &mut impl Output) -> Result<(), I::Error> {
        let mut bytes = [0; 2];
        self.0.write_read(ADDRESS, &[READING], &mut bytes).await?;
        let temperature = f32::from(i16::from_be_bytes(bytes)) / 128.0;
        out.publish(0, &SensorTemp { timestamp: out.now(), temperature });
        Ok(())
    }

    fn info(&self, _topic: usize) -> DeviceInfo {
        DeviceInfo { min_delay: 20_000, resolution: 1.0 / 128.0, ..DeviceInfo::default() }
    }
}
