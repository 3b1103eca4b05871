//! The Cortex-M4 of an STM32MP15, which Linux's remoteproc starts and `orbus bridge rpmsg:` reaches.
#![no_std]
#![no_main]

mod clock;
mod mailbox;

use clock::SysTickClock;
use embassy_executor::Spawner;
use orbus_mcu::rpmsg::{Remote, ResourceTable, RingLayout, Setup, Window, run_rpmsg_link};
use orbus_mcu::{Bus, Message, StaticBus, Topic, sleep_until};
use panic_halt as _;

/// The address and length of the SRAM in which Linux puts the rings and buffers. It has that address for Linux too.
const SHARED_RAM: (usize, usize) = (0x1004_0000, 0x6000);

/// Sixteen buffers each way fill the 16 KiB of `vdev0buffer`.
const fn ring(notify_id: u32) -> RingLayout {
    RingLayout { address: RingLayout::ANYWHERE, align: 16, size: 16, notify_id }
}

// SAFETY: `memory.x` puts this section in RAM, and Linux loads it with these contents.
#[unsafe(link_section = ".resource_table")]
static TABLE: ResourceTable = ResourceTable::new([ring(0), ring(1)]);

static BUS: StaticBus<{ 16 << 10 }> = StaticBus::new();

#[derive(Message)]
struct Heartbeat {
    timestamp: u64,
    count: u32,
}
const HEARTBEAT: Topic<Heartbeat> = Topic::new("heartbeat");

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    clock::start(cortex_m::Peripherals::take().unwrap().SYST);
    // Where two of these SoCs are bridged to each other, each needs another id.
    let bus = BUS.start("m4", b"stm32mp15 m4", &SysTickClock).unwrap();
    spawner.spawn(beat(bus).unwrap());

    mailbox::start();
    // SAFETY: this RAM is outside `memory.x`, and the device tree reserves it.
    let shared = unsafe { Window::from_raw(SHARED_RAM.0 as *mut u32, SHARED_RAM.1) };
    let remote = Remote::new(Setup::Table(TABLE.window()), shared, shared, mailbox::notify);
    run_rpmsg_link(&bus, remote, &mailbox::DOORBELL).await.unwrap();
}

#[embassy_executor::task]
async fn beat(bus: Bus) {
    let mut heartbeat = bus.advertise(HEARTBEAT).unwrap();
    for count in (0..=u32::MAX).cycle() {
        heartbeat.publish(&Heartbeat { timestamp: bus.now(), count }).unwrap();
        sleep_until(&SysTickClock, bus.now() + 100_000).await;
    }
}
