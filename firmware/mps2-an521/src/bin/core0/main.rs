//! Core 0 joins core 1, over RPMsg, to Linux, over the UART. It was compiled with none of the topics that it relays.
#![no_std]
#![no_main]

mod uart;

use cortex_m_rt::{entry, exception};
use mps2_an521::board::{Irq, Mailbox, RING_SIZE, Timer, shared_ram, start_core1};
use mps2_an521::{health, runtime};
use orbus_mcu::rpmsg::{Doorbell, Host, run_rpmsg_link};
use orbus_mcu::{Bus, EmbassyClock, StaticBus, run_link};

static BUS: StaticBus<{ 48 << 10 }> = StaticBus::new();
static DOORBELL: Doorbell = Doorbell::new();

#[entry]
fn main() -> ! {
    let spawner = runtime::start(0).usual;
    // The emulated chip has no serial number.
    let bus = BUS.start("core0", b"mps2-an521 core 0", &EmbassyClock).unwrap();
    health::start(&bus, Timer::FIRST).unwrap();
    spawner.spawn(link_to_linux(bus).unwrap());
    spawner.spawn(link_to_core1(bus).unwrap());
    runtime::sleep()
}

#[embassy_executor::task]
async fn link_to_linux(bus: Bus) {
    let (receiver, transmitter) = uart::open();
    run_link(&bus, receiver, transmitter).await.unwrap();
}

#[embassy_executor::task]
async fn link_to_core1(bus: Bus) {
    let host = Host::new(shared_ram(), RING_SIZE, |_| Mailbox::CORE1.raise()).unwrap();
    Irq::MAILBOX.enable();
    start_core1();
    run_rpmsg_link(&bus, host, &DOORBELL).await.unwrap();
}

#[exception]
unsafe fn DefaultHandler(number: i16) {
    match Irq(number as u16) {
        Irq::MAILBOX => {
            Mailbox::CORE0.clear();
            DOORBELL.ring();
        }
        Irq::TIMER0 => health::on_timer(&BUS.bus(), Timer::FIRST),
        Irq::UART_RECEIVED => uart::on_received(),
        Irq::UART_SENT => uart::on_sent(),
        _ => runtime::on_other_interrupt(),
    }
}
