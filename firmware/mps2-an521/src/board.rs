//! The registers, interrupts and shared memory of the AN521, at their secure addresses.

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::NVIC;
use orbus_mcu::rpmsg::{Window, memory_for};

/// The clock of the cores, the timers and the counter.
pub const CLOCK_HZ: u32 = 20_000_000;
/// RPMsg buffers in each direction.
pub const RING_SIZE: u16 = 8;

const CORE1_VECTORS: u32 = 0x1008_0000;
const SHARED_RAM: usize = 0x3804_0000;

/// Invariant: the address of a device's register, whose use changes no memory of this program.
#[derive(Clone, Copy)]
pub struct Register(usize);

impl Register {
    pub fn read(self) -> u32 {
        // SAFETY: the type's invariant.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    pub fn write(self, value: u32) {
        // SAFETY: the type's invariant.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}

pub const LEDS: Register = Register(0x5030_2000);
/// Counts up at `CLOCK_HZ` from the board's reset.
pub const COUNTER: Register = Register(0x5030_2018);

pub const UART_DATA: Register = Register(0x5020_0000);
pub const UART_STATE: Register = Register(0x5020_0004);
pub const UART_CONTROL: Register = Register(0x5020_0008);
pub const UART_CLEAR: Register = Register(0x5020_000c);
pub const UART_DIVIDER: Register = Register(0x5020_0010);

const CORE1_INITIAL_VECTORS: Register = Register(0x5002_1114);
const CORES_HELD: Register = Register(0x5002_1118);

/// An interrupt's number. Both cores see every device's, and each enables its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Irq(pub u16);

// SAFETY: it returns the same number each time, and the NVIC ignores one that it does not have.
unsafe impl InterruptNumber for Irq {
    fn number(self) -> u16 {
        self.0
    }
}

impl Irq {
    pub const TIMER0: Self = Self(3);
    pub const TIMER1: Self = Self(4);
    pub const MAILBOX: Self = Self(6);
    /// The second mailbox's, which is not used.
    pub const EXECUTOR: Self = Self(7);
    /// One that no device has.
    pub const URGENT_EXECUTOR: Self = Self(8);
    pub const UART_RECEIVED: Self = Self(32);
    pub const UART_SENT: Self = Self(33);

    pub fn enable(self) {
        // SAFETY: no critical section here works by masking single interrupts.
        unsafe { NVIC::unmask(self) }
    }
}

/// One core's side of the message handling unit.
pub struct Mailbox(usize);

impl Mailbox {
    pub const CORE0: Self = Self(0x5000_3000);
    pub const CORE1: Self = Self(0x5000_3010);

    /// Interrupts its core, once all that was written to the rings can be seen there.
    pub fn raise(self) {
        cortex_m::asm::dsb();
        Register(self.0 + 4).write(1);
    }

    pub fn clear(self) {
        Register(self.0 + 8).write(1);
    }
}

/// A timer that interrupts at a fixed rate.
#[derive(Clone, Copy)]
pub struct Timer(usize, Irq);

impl Timer {
    pub const FIRST: Self = Self(0x5000_0000, Irq::TIMER0);
    pub const SECOND: Self = Self(0x5000_1000, Irq::TIMER1);

    pub fn start(self, hertz: u32) {
        const RUN_AND_INTERRUPT: u32 = 0b1001;
        Register(self.0 + 8).write(CLOCK_HZ / hertz);
        Register(self.0).write(RUN_AND_INTERRUPT);
        self.1.enable();
    }

    pub fn clear(self) {
        Register(self.0 + 0xc).write(1);
    }
}

pub fn start_core1() {
    CORE1_INITIAL_VECTORS.write(CORE1_VECTORS);
    CORES_HELD.write(0);
}

/// Holds the resource table, the rings and the buffers.
pub fn shared_ram() -> Window {
    // SAFETY: this RAM is in neither core's `memory.x`.
    unsafe { Window::from_raw(SHARED_RAM as *mut u32, memory_for(RING_SIZE)) }
}
