//! The resource table, through which the cores agree on the rings and the host says that they run.

use crate::memory::Words;
use crate::{Error, Hooks, RingLayout, Window};
use core::sync::atomic::AtomicU32;

const VERSION: u32 = 1;
const VDEV: u32 = 3;
const RPMSG: u32 = 7;
/// The one feature: the name service.
const FEATURES: u32 = 1;
/// Bits of the status byte.
const DRIVER_OK: u32 = 4;
const RUNNING: u32 = 1 | 2 | DRIVER_OK;

/// Places in a device's entry, in words.
const ACCEPTED_FEATURES: usize = 4;
const STATUS: usize = 6;
const RINGS: usize = 7;
const RING_WORDS: usize = 5;
const DEVICE_WORDS: usize = RINGS + 2 * RING_WORDS;
const TABLE_WORDS: usize = 5 + DEVICE_WORDS;

/// A table with one RPMsg device, for Linux's remoteproc to find in the firmware.
///
/// ```
/// use orbus_rpmsg::{ResourceTable, RingLayout, Setup};
///
/// const fn ring(notify_id: u32) -> RingLayout {
///     RingLayout { address: RingLayout::ANYWHERE, align: 16, size: 16, notify_id }
/// }
/// // Linux writes to it, so the linker script must keep this section in RAM, and the start-up code leave it alone.
/// #[unsafe(link_section = ".resource_table")]
/// static TABLE: ResourceTable = ResourceTable::new([ring(0), ring(1)]);
/// let setup = Setup::Table(TABLE.window());
/// ```
#[repr(transparent)]
pub struct ResourceTable([AtomicU32; TABLE_WORDS]);

#[rustfmt::skip]
const fn words([first, second]: [RingLayout; 2]) -> [u32; TABLE_WORDS] {
    [
        VERSION, 1, 0, 0, 20, // one entry, at byte 20
        VDEV, RPMSG, 0, FEATURES, 0, 0, 2 << 8, // status 0, two rings
        first.address, first.align, first.size, first.notify_id, 0,
        second.address, second.align, second.size, second.notify_id, 0,
    ]
}

impl ResourceTable {
    /// A table that asks for these rings.
    pub const fn new(rings: [RingLayout; 2]) -> Self {
        let (values, mut table, mut at) = (words(rings), [const { AtomicU32::new(0) }; TABLE_WORDS], 0);
        while at < TABLE_WORDS {
            table[at] = AtomicU32::new(values[at].to_le());
            at += 1;
        }
        Self(table)
    }

    /// Its memory.
    pub fn window(&'static self) -> Window {
        Window::new(&self.0)
    }

    /// Writes such a table at the start of `window`, as for the `rsc-table` region of an i.MX.
    ///
    /// Call it only before Linux runs: it erases the addresses and the status that Linux writes there.
    pub fn write(rings: [RingLayout; 2], window: Window, hooks: &mut impl Hooks) -> Result<(), Error> {
        window.translate(window.address, size_of::<Self>())?.store(hooks, 0, words(rings));
        Ok(())
    }
}

/// How the cores agree on the rings.
#[derive(Clone, Copy)]
pub enum Setup {
    /// By the resource table at the start of this window, as Linux and OpenAMP do. It may have other entries too.
    Table(Window),
    /// By both being built with these, as rpmsg-lite does. A remote must then not start before the first doorbell.
    Fixed([RingLayout; 2]),
}

impl Setup {
    pub(crate) fn read(self, hooks: &mut impl Hooks) -> Result<(Status, [RingLayout; 2]), Error> {
        let table = match self {
            Self::Table(window) => window.words,
            Self::Fixed(rings) => return Ok((Status(None), rings)),
        };
        let device = find_device(table, hooks).ok_or(Error::BadTable)?;
        let rings = [RINGS, RINGS + RING_WORDS].map(|first| {
            let [address, align, size, notify_id] = device.load(hooks, first);
            RingLayout { address, align, size, notify_id }
        });
        Ok((Status(Some(device)), rings))
    }
}

fn find_device(table: Words, hooks: &mut impl Hooks) -> Option<Words> {
    let [VERSION, count] = table.load(hooks, 0) else { return None };
    // More entries than any firmware has, so that garbage costs little time.
    (0..count.min(64) as usize).find_map(|entry| {
        let [offset] = table.load(hooks, 4 + entry);
        let device = table.part(offset as usize / 4, DEVICE_WORDS).filter(|_| offset % 4 == 0)?;
        let [kind, id, .., status] = device.load::<RINGS>(hooks, 0);
        (kind == VDEV && id == RPMSG && (status >> 8) as u8 == 2).then_some(device)
    })
}

/// The status byte of a device. Without a table, the rings count as running.
#[derive(Clone, Copy)]
pub(crate) struct Status(Option<Words>);

impl Status {
    pub fn is_running(self, hooks: &mut impl Hooks) -> bool {
        self.0.is_none_or(|device| device.load::<1>(hooks, STATUS)[0] & DRIVER_OK != 0)
    }

    pub fn set_running(self, hooks: &mut impl Hooks, is_running: bool) {
        let Some(device) = self.0 else { return };
        device.store(hooks, ACCEPTED_FEATURES, [FEATURES]);
        hooks.barrier();
        device.store(hooks, STATUS, [2 << 8 | if is_running { RUNNING } else { 0 }]);
        hooks.barrier();
    }
}
