//! An ICM-42688-P on SPI.

use core::fmt::Write;
use embassy_rp::gpio::{Input, Level, Output, Pull};
use embassy_rp::peripherals::{DMA_CH0, DMA_CH1, PIN_16, PIN_17, PIN_18, PIN_19, PIN_20, SPI0};
use embassy_rp::spi::{self, Spi};
use embassy_rp::{Peri, bind_interrupts, dma};
use embassy_time::{Delay, Timer};
use embedded_hal_bus::spi::ExclusiveDevice;
use orbus_mcu::icm42688::Icm42688;
use orbus_mcu::{Bus, Message, Topic, run_sensor};

const SPI_HZ: u32 = 8_000_000;

/// Why the driver last gave up. The board has no console, so `orbus listen imu_fault` is where to look.
#[derive(Message)]
struct Fault {
    timestamp: u64,
    cause: heapless::String<160>,
}
const IMU_FAULT: Topic<Fault> = Topic::new("imu_fault").retained();

/// The pins are named as the IMU names them.
pub struct Wiring {
    pub spi: Peri<'static, SPI0>,
    pub sdo: Peri<'static, PIN_16>,
    pub select: Peri<'static, PIN_17>,
    pub clock: Peri<'static, PIN_18>,
    pub sdi: Peri<'static, PIN_19>,
    pub interrupt: Peri<'static, PIN_20>,
    pub dma: (Peri<'static, DMA_CH0>, Peri<'static, DMA_CH1>),
}

bind_interrupts!(struct Interrupts {
    DMA_IRQ_0 => dma::InterruptHandler<DMA_CH0>, dma::InterruptHandler<DMA_CH1>;
});

#[embassy_executor::task]
pub async fn run(bus: Bus, wiring: Wiring) {
    let Wiring { spi, sdo, select, clock, sdi, interrupt, dma } = wiring;
    let mut config = spi::Config::default();
    config.frequency = SPI_HZ;
    let spi = Spi::new(spi, clock, sdi, sdo, dma.0, dma.1, Interrupts, config);
    let Ok(device) = ExclusiveDevice::new(spi, Output::new(select, Level::High), Delay);
    let mut imu = Icm42688::new(device, Input::new(interrupt, Pull::None), Delay);

    let mut faults = bus.advertise(IMU_FAULT).unwrap();
    loop {
        let Err(error) = run_sensor(&bus, &mut imu).await;
        let mut fault = Fault { timestamp: bus.now(), cause: heapless::String::new() };
        // A long cause is cut short.
        let _ = write!(fault.cause, "{error}");
        faults.publish(&fault).unwrap();
        Timer::after_secs(1).await;
    }
}
