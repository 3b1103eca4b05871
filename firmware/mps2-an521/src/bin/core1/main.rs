//! Core 1 runs the IMU's driver and obeys commands. QEMU has no IMU, so the driver talks to the chip's model.
#![no_std]
#![no_main]

mod spin;

use cortex_m_rt::{entry, exception};
use embassy_time::Delay;
use embedded_alloc::LlffHeap;
use mps2_an521::board::{self, Irq, Mailbox, Timer, shared_ram};
use mps2_an521::messages::{LEDS, Leds, STATUS, Status};
use mps2_an521::{health, runtime};
use orbus_mcu::icm42688::Icm42688;
use orbus_mcu::module::{Modules, Setup, WorkQueue};
use orbus_mcu::rpmsg::{self, Doorbell, Remote, run_rpmsg_link};
use orbus_mcu::{Bus, EmbassyClock, SensorModule, StaticBus};
use orbus_sim::icm42688::Icm42688Model;
use orbus_sim::motion::Wobble;

/// Far from core 0's, so that a time which a link failed to convert would show. Its microseconds pass 2^32 a second later.
const CLOCK_START_SECONDS: u64 = 4294;
const USUAL: WorkQueue = WorkQueue::new("usual", 0);

static BUS: StaticBus<{ 48 << 10 }> = StaticBus::new();
static DOORBELL: Doorbell = Doorbell::new();
static MODULES: Modules<2> = Modules::new();

/// Only the chip's model allocates.
#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();

#[entry]
fn main() -> ! {
    // SAFETY: it runs once, before anything allocates.
    unsafe {
        embedded_alloc::init!(HEAP, 8 << 10);
    }
    let queues = runtime::start(CLOCK_START_SECONDS);
    let bus = BUS.start("core1", b"mps2-an521 core 1", &EmbassyClock).unwrap();
    let chip = Icm42688Model::new(&EmbassyClock, Wobble::default());
    health::start(&bus, Timer::SECOND).unwrap();
    queues.usual.spawn(imu(bus, chip.clone()).unwrap());
    queues.usual.spawn(spinner(bus).unwrap());
    queues.usual.spawn(obey(bus, chip).unwrap());
    // Up here, they still answer while a module blocks its queue.
    queues.urgent.spawn(link_to_core0(bus).unwrap());
    queues.urgent.spawn(serve_shells(bus).unwrap());
    runtime::sleep()
}

#[embassy_executor::task]
async fn imu(bus: Bus, chip: Icm42688Model) {
    let module = MODULES.add(&bus, Setup::<SensorModule<_>>::new("imu").on(USUAL).started("")).unwrap();
    module.run(Icm42688::new(chip.spi(), chip.interrupt_pin(), Delay)).await;
}

#[embassy_executor::task]
async fn spinner(bus: Bus) {
    MODULES.add(&bus, Setup::<spin::Spin>::new("spin").on(USUAL)).unwrap().run(()).await;
}

#[embassy_executor::task]
async fn serve_shells(bus: Bus) {
    MODULES.serve(&bus).await.unwrap();
}

#[embassy_executor::task]
async fn obey(bus: Bus, chip: Icm42688Model) {
    let (mut commands, mut answers) = (bus.subscribe(LEDS).unwrap(), bus.advertise(STATUS).unwrap());
    loop {
        // Someone else's `leds` is refused, which the link reports. It is no reason to stop.
        let Ok(Leds { sequence, lit, .. }) = commands.recv_async().await else { continue };
        board::LEDS.write(lit.into());
        let (now, lit, imu_rate) = (bus.now(), board::LEDS.read() as u8, chip.output_rate_hz().unwrap_or(0.0));
        answers.publish(&Status { timestamp: now, sequence, lit, own_time: now, imu_rate }).unwrap();
    }
}

#[embassy_executor::task]
async fn link_to_core0(bus: Bus) {
    let shared = shared_ram();
    let remote = Remote::new(rpmsg::Setup::Table(shared), shared, shared, |_| Mailbox::CORE0.raise());
    Irq::MAILBOX.enable();
    run_rpmsg_link(&bus, remote, &DOORBELL).await.unwrap();
}

#[exception]
unsafe fn DefaultHandler(number: i16) {
    match Irq(number as u16) {
        Irq::MAILBOX => {
            Mailbox::CORE1.clear();
            DOORBELL.ring();
        }
        Irq::TIMER1 => health::on_timer(&BUS.bus(), Timer::SECOND),
        _ => runtime::on_other_interrupt(),
    }
}
