//! The test plays the other core with literal bytes, laid out as Linux does: 256 descriptors, aligned to 4096.

use crate::rig::*;
use orbus_rpmsg::*;

const TO_HOST: usize = 0;
const TO_REMOTE: usize = 0x4000;
const AVAIL: usize = 0x1000;
const USED: usize = 0x2000;
/// Where descriptors say the buffers are: beyond 32 bits, and not where the rings' window has them.
const PHYSICAL: u64 = 0x1_8000_0000;
const STATUS: usize = 44;

const fn ring(address: u32, notify_id: u32) -> RingLayout {
    RingLayout { address, align: 4096, size: 256, notify_id }
}
const RINGS: [RingLayout; 2] = [ring(BASE, 0), ring(BASE + TO_REMOTE as u32, 1)];

const TABLE: &str = "01000000 01000000 00000000 00000000 14000000
    03000000 07000000 00000000 01000000 00000000 00000000 00 02 0000
    00000410 00100000 00010000 00000000 00000000
    00400410 00100000 00010000 01000000 00000000";

struct Shared {
    table: Memory,
    rings: Memory,
    buffers: Memory,
    doorbell: Doorbell,
}

impl Shared {
    fn new() -> Self {
        let (table, rings, buffers) = (Memory::new(256), Memory::new(0x8000), Memory::new(512 * 512));
        table.put(0, &hex(TABLE));
        Self { table, rings, buffers, doorbell: Doorbell::default() }
    }

    fn remote(&self, setup: Setup) -> Remote<Doorbell> {
        Remote::new(setup, self.rings.window(), self.buffers.window().known_as(PHYSICAL), self.doorbell.clone())
    }

    /// A remote whose host has lent it descriptor 5 to fill.
    fn started_remote(&self) -> Remote<Doorbell> {
        self.rings.put(TO_HOST + 5 * 16, &hex("000a008001000000 00020000 0200 0000"));
        self.rings.put(TO_HOST + AVAIL, &hex("0000 0100 0500"));
        self.table.put(STATUS, &[7]);
        let mut remote = self.remote(Setup::Table(self.table.window()));
        remote.poll().unwrap();
        remote
    }

    fn send_to_remote(&self, descriptor: &str, bytes: &str) {
        self.buffers.put(0x200, &hex(bytes));
        self.rings.put(TO_REMOTE + 16, &hex(descriptor));
        self.rings.put(TO_REMOTE + AVAIL + 2, &hex("0100 0100"));
    }

    fn host(&self) -> Host<Doorbell> {
        let (table, buffers) = (Setup::Table(self.table.window()), self.buffers.window().known_as(PHYSICAL));
        Host::with_setup(table, self.rings.window(), buffers, self.doorbell.clone()).unwrap()
    }
}

const HELLO: &str = "02040000 00040000 efbeadde 0500 0000 68656c6c6f";
const HELLO_DESCRIPTOR: &str = "0002008001000000 15000000 0000 0000";

#[test]
fn the_resource_table_has_remoteprocs_88_bytes() {
    let memory = Memory::new(88);
    ResourceTable::write(RINGS, memory.window(), &mut |_| {}).unwrap();
    assert_eq!((memory.get(0, 88), size_of::<ResourceTable>()), (hex(TABLE), 88));

    static STATIC: ResourceTable = ResourceTable::new(RINGS);
    let shared = Shared::new();
    Host::with_setup(Setup::Table(STATIC.window()), shared.rings.window(), shared.buffers.window(), |_| {}).unwrap();
    assert_eq!(shared.rings.get(TO_HOST + AVAIL, 4), hex("0000 0001"));
}

#[test]
fn a_remote_waits_for_driver_ok_and_takes_the_addresses_that_the_host_chose() {
    let shared = Shared::new();
    // A trace entry comes before the device.
    shared.table.put(0, &[hex("01000000 02000000 00000000 00000000 18000000 48000000 02"), vec![0; 47]].concat());
    shared.table.put(0x48, &hex(TABLE)[20..]);
    shared.table.put(0x48 + 28, &hex("ffffffff"));
    let mut remote = shared.remote(Setup::Table(shared.table.window()));
    shared.table.put(0x48 + 24, &[3]);
    assert_eq!((remote.poll(), remote.send(message(b""))), (Err(Error::Down), Err(Error::Down)));

    shared.table.put(0x48 + 24, &[7]);
    assert_eq!(remote.poll(), Err(Error::OutsideWindow { address: 0xffff_ffff, len: 4096 }));
    shared.table.put(0x48 + 28, &hex("00000410"));
    assert_eq!((remote.poll(), remote.send(message(b""))), (Ok(1), Err(Error::Full)));
}

#[test]
fn a_remote_announces_itself_and_withdraws() {
    let announcement =
        |flags| [hex("1e000000 35000000 00000000 2800 0000 6f72627573"), vec![0; 27], hex(flags)].concat();
    let shared = Shared::new();
    let (mut remote, mut endpoint) = (shared.started_remote(), Endpoint::offer("orbus", 30));
    endpoint.poll(&mut remote).unwrap();
    endpoint.poll(&mut remote).unwrap();
    assert_eq!(shared.buffers.get(0xa00, 56), announcement("1e000000 00000000"));
    assert_eq!(shared.rings.get(TO_HOST + USED, 12), hex("0000 0100 05000000 38000000"));
    assert_eq!(shared.doorbell.take(), [0]);
    assert_eq!(endpoint.send(&mut remote, b"too early"), Err(Error::NoPeer));

    shared.rings.put(TO_HOST + AVAIL, &hex("0000 0200 0500 0500"));
    endpoint.withdraw(&mut remote).unwrap();
    assert_eq!(shared.buffers.get(0xa00, 56), announcement("1e000000 01000000"));
}

#[test]
fn a_remote_gives_a_read_buffer_back_and_rings_unless_told_not_to() {
    for (flags, rung) in [(0, &[1][..]), (1, &[])] {
        let shared = Shared::new();
        let mut remote = shared.remote(Setup::Fixed(RINGS));
        remote.poll().unwrap();
        shared.rings.put(TO_REMOTE + AVAIL, &[flags]);
        shared.send_to_remote(HELLO_DESCRIPTOR, HELLO);
        let hello = Message { source: 1026, destination: 1024, payload: b"hello" };
        assert_eq!(remote.receive(&mut [0; 5]), Ok(Some(hello)));
        assert_eq!(remote.receive(&mut [0; 5]), Ok(None));
        assert_eq!(shared.rings.get(TO_REMOTE + USED, 12), hex("0000 0100 01000000 00000000"));
        assert_eq!(shared.doorbell.take(), rung);
    }
}

#[test]
fn a_remote_skips_a_bad_buffer_and_says_why() {
    let outside = |address, len| Error::OutsideWindow { address, len };
    for (descriptor, error) in [
        ("00fe ff7f01000000 15000000 0000 0000", outside(PHYSICAL - 0x200, 21)),
        ("f0ff 038001000000 15000000 0000 0000", outside(PHYSICAL + 0x3fff0, 21)),
        ("0102 008001000000 15000000 0000 0000", outside(PHYSICAL + 0x201, 21)),
        ("0002 008001000000 ffffffff 0000 0000", outside(PHYSICAL + 0x200, 0xffff_ffff)),
        ("0002 008001000000 14000000 0000 0000", Error::Corrupt),
        ("0002 008001000000 15000000 0100 0100", Error::Corrupt),
    ] {
        let shared = Shared::new();
        let mut remote = shared.started_remote();
        shared.send_to_remote(descriptor, HELLO);
        assert_eq!(remote.receive(&mut [0; 496]), Err(error));
        assert_eq!(remote.receive(&mut [0; 496]), Ok(None));
    }
}

#[test]
fn a_remote_touches_nothing_for_an_impossible_index_or_descriptor_number() {
    for avail in ["0000 0101 0500", "0000 ffff 0500", "0000 0100 0001"] {
        let shared = Shared::new();
        let mut remote = shared.started_remote();
        shared.rings.put(TO_HOST + AVAIL, &hex(avail));
        assert_eq!(remote.send(message(b"x")), Err(Error::Corrupt));
        assert_eq!(shared.rings.get(TO_HOST + USED, 12), [0; 12]);
    }
}

#[test]
fn a_remote_honours_a_short_buffer() {
    let shared = Shared::new();
    let mut remote = shared.started_remote();
    shared.rings.put(TO_HOST + 5 * 16 + 8, &hex("20000000"));
    assert_eq!(remote.send(message(&[1; 17])), Err(Error::TooLong { len: 17, room: 16 }));
    remote.send(message(&[1; 16])).unwrap();
    assert_eq!(shared.buffers.get(0xa1f, 2), [1, 0]);
}

#[test]
fn a_host_starts_and_sends_as_linux_does() {
    let shared = Shared::new();
    let mut host = shared.host();
    assert_eq!(shared.table.get(STATUS - 8, 10), hex("01000000 00000000 07 02"));
    assert_eq!(shared.rings.get(TO_HOST + 255 * 16, 16), hex("00fe018001000000 00020000 0200 0000"));
    assert_eq!(shared.rings.get(TO_HOST + AVAIL, 10), hex("0000 0001 0000 0100 0200"));
    assert_eq!(shared.doorbell.take(), [0]);

    host.send(message(b"hello")).unwrap();
    assert_eq!(shared.rings.get(TO_REMOTE, 16), hex("0000028001000000 15000000 0000 0000"));
    assert_eq!(shared.rings.get(TO_REMOTE + AVAIL, 6), hex("0000 0100 0000"));
    assert_eq!(shared.buffers.get(0x20000, 21), hex("00040000 02040000 00000000 0500 0000 68656c6c6f"));
    assert_eq!(shared.doorbell.take(), [1]);
}

#[test]
fn a_host_takes_buffers_in_any_order_and_with_openamps_length() {
    let shared = Shared::new();
    let mut host = shared.host();
    shared.buffers.put(3 * 512, &hex(HELLO));
    shared.rings.put(TO_HOST + USED, &hex("0000 0100 03000000 00020000"));
    assert_eq!(host.receive(&mut [0; 496]).unwrap().unwrap().payload, b"hello");
    assert_eq!(shared.rings.get(TO_HOST + AVAIL, 6), hex("0000 0101 0300"));

    (0..256).for_each(|_| host.send(message(b"")).unwrap());
    assert_eq!(host.send(message(b"")), Err(Error::Full));
    shared.rings.put(TO_REMOTE + USED, &hex("0000 0100 09000000 00000000"));
    host.send(message(b"")).unwrap();
    assert_eq!(shared.rings.get(TO_REMOTE + AVAIL, 6), hex("0000 0101 0900"));
}

#[test]
fn a_host_starts_anew_after_an_impossible_used_entry() {
    for used in ["0101 03000000 15000000", "0100 00010000 15000000", "0100 03000000 14000000", "0100 03000000 01020000"]
    {
        let shared = Shared::new();
        let mut host = shared.host();
        shared.buffers.put(3 * 512, &hex(HELLO));
        shared.rings.put(TO_HOST + USED + 2, &hex(used));
        assert_eq!(host.receive(&mut [0; 496]), Err(Error::Corrupt));
        assert_eq!(host.poll(), Ok(2));
        assert_eq!(shared.rings.get(TO_HOST + USED, 12), [0; 12]);
    }
}
