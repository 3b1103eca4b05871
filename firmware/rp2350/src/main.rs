//! An IMU board. Core 1 runs the sensor and core 0 the link to Linux, on one bus that they share.
#![no_std]
#![no_main]
#![forbid(unsafe_code)]

mod imu;

use defmt_rtt as _;
use embassy_executor::{Executor, Spawner};
use embassy_rp::multicore::{Stack, spawn_core1};
use embassy_rp::peripherals::UART0;
use embassy_rp::uart::{self, BufferedInterruptHandler, BufferedUart};
use embassy_rp::{bind_interrupts, otp, rom_data};
use orbus_mcu::{EmbassyClock, StaticBus, run_link};
use static_cell::{ConstStaticCell, StaticCell};

const BAUD: u32 = 921_600;

static BUS: StaticBus<{ 48 << 10 }> = StaticBus::new();
static CORE1_STACK: ConstStaticCell<Stack<{ 32 << 10 }>> = ConstStaticCell::new(Stack::new());
static CORE1_EXECUTOR: StaticCell<Executor> = StaticCell::new();

bind_interrupts!(struct Interrupts {
    UART0_IRQ => BufferedInterruptHandler<UART0>;
});

defmt::timestamp!("{=u64:us}", embassy_time::Instant::now().as_micros());

/// The usual system reset would restart only the core that has panicked.
#[panic_handler]
fn reboot(_: &core::panic::PanicInfo) -> ! {
    const NO_RETURN_ON_SUCCESS: u32 = 0x100;
    loop {
        rom_data::reboot(NO_RETURN_ON_SUCCESS, 1, 0, 0);
    }
}

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let chip = embassy_rp::init(Default::default());
    let bus = BUS.start("imu-board", &otp::get_chipid().unwrap().to_le_bytes(), &EmbassyClock).unwrap();

    let wiring = imu::Wiring {
        spi: chip.SPI0,
        sdo: chip.PIN_16,
        select: chip.PIN_17,
        clock: chip.PIN_18,
        sdi: chip.PIN_19,
        interrupt: chip.PIN_20,
        dma: (chip.DMA_CH0, chip.DMA_CH1),
    };
    spawn_core1(chip.CORE1, CORE1_STACK.take(), move || {
        CORE1_EXECUTOR.init(Executor::new()).run(|spawner| spawner.spawn(imu::run(bus, wiring).unwrap()))
    });

    let mut config = uart::Config::default();
    config.baudrate = BAUD;
    let (mut outgoing, mut incoming) = ([0; 512], [0; 1024]);
    let uart = BufferedUart::new(chip.UART0, chip.PIN_0, chip.PIN_1, Interrupts, &mut outgoing, &mut incoming, config);
    let (transmitter, receiver) = uart.split();
    run_link(&bus, receiver, transmitter).await.unwrap();
}
