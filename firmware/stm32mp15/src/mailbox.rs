//! The IPCC, whose channels 0 and 1 are the doorbells of the two rings. On channel 2 Linux announces a shutdown.
//!
//! A channel has a flag each way, which its sender sets and its receiver clears.

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::NVIC;
use cortex_m_rt::exception;
use orbus_mcu::rpmsg::Doorbell;

pub static DOORBELL: Doorbell = Doorbell::new();

/// In each register, the bits for this core's sending lie this far above those for its receiving.
const SENDING: u32 = 16;
const RINGS: u32 = 0b011;
const SHUTDOWN: u32 = 0b100;
const CLOCK_OF_IPCC: u32 = 1 << 12;

#[derive(Clone, Copy)]
enum Register {
    ClockEnable = 0x5000_0aa0,
    FlagsFromLinux = 0x4c00_100c,
    Control = 0x4c00_1010,
    Mask = 0x4c00_1014,
    ClearAndSet = 0x4c00_1018,
    FlagsToLinux = 0x4c00_101c,
}

impl Register {
    fn read(self) -> u32 {
        // SAFETY: each is a device's register, whose use changes no memory of this program.
        unsafe { (self as usize as *const u32).read_volatile() }
    }

    fn write(self, value: u32) {
        // SAFETY: as in `read`.
        unsafe { (self as usize as *mut u32).write_volatile(value) }
    }
}

#[derive(Clone, Copy)]
enum Interrupt {
    Received = 103,
    Free = 104,
}

// SAFETY: each variant is always its own number.
unsafe impl InterruptNumber for Interrupt {
    fn number(self) -> u16 {
        self as u16
    }
}

pub fn start() {
    Register::ClockEnable.write(CLOCK_OF_IPCC);
    // The clock must run before the IPCC is touched.
    Register::ClockEnable.read();
    Register::Mask.write(!(RINGS | SHUTDOWN));
    Register::Control.write(1 | 1 << SENDING);
    for interrupt in [Interrupt::Received, Interrupt::Free] {
        // SAFETY: no critical section here works by masking single interrupts.
        unsafe { NVIC::unmask(interrupt) };
    }
}

/// Linux looks at a ring before it clears the flag, so a flag that is still set is no doorbell. This asks for the
/// interrupt that comes when it is clear, and the handler sets it.
pub fn notify(ring: u32) {
    let channel = 1u32.unbounded_shl(ring) & RINGS;
    cortex_m::asm::dsb();
    critical_section::with(|_| Register::Mask.write(Register::Mask.read() & !(channel << SENDING)));
}

#[exception]
unsafe fn DefaultHandler(number: i16) {
    if number == Interrupt::Received as i16 {
        Register::ClearAndSet.write(Register::FlagsFromLinux.read() & (RINGS | SHUTDOWN));
        DOORBELL.ring();
    } else if number == Interrupt::Free as i16 {
        let mask = Register::Mask.read();
        let due = (!(mask >> SENDING) & !Register::FlagsToLinux.read() & RINGS) << SENDING;
        Register::Mask.write(mask | due);
        Register::ClearAndSet.write(due);
    } else {
        panic!("an interrupt or fault has no handler");
    }
}
