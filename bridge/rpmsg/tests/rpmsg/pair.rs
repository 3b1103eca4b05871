//! The host role against the remote role.

use crate::rig::*;
use orbus_rpmsg::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[test]
fn rings_of_any_size_fill_up_and_keep_order_while_their_indices_wrap() {
    for size in [1, 2, 16, 256, 32768] {
        let (_, mut host, mut remote) = pair(size);
        assert_talks(&mut host, &mut remote);
        for round in 0..70_000 / usize::from(size) + 1 {
            let payload = |slot: usize| (round + slot).to_le_bytes()[..(round + slot) % 5].to_vec();
            let payloads: Vec<_> = (0..size.into()).map(payload).collect();
            for payload in &payloads {
                host.send(payload).unwrap();
                remote.send(payload).unwrap();
            }
            assert_eq!((host.send(b""), remote.send(b"")), (Err(Error::Full), Err(Error::Full)));
            assert!(!host.0.has_room() && !remote.0.has_room());
            assert!(host.serve() == payloads && remote.serve() == payloads);
        }
    }
}

#[test]
fn a_payload_passes_whole_or_not_at_all() {
    let (_, mut host, mut remote) = pair(2);
    assert_talks(&mut host, &mut remote);
    let (longest, too_long) = ([7; MAX_PAYLOAD], Err(Error::TooLong { len: 497, room: 496 }));
    assert_eq!((host.send(&[7; 497]), remote.send(&[7; 497])), (too_long, too_long));
    (0..2).for_each(|_| host.send(&longest).unwrap());
    assert_eq!(remote.0.receive(&mut [0; 8]), Err(Error::TooLong { len: 496, room: 8 }));
    assert_eq!(remote.serve(), [longest]);
}

#[test]
fn a_host_refuses_a_size_or_window_that_cannot_work() {
    let window = Memory::new(memory_for(4)).window();
    assert_eq!(Host::new(window, 3, |_| {}).err(), Some(Error::BadLayout));
    assert_eq!(Host::new(window, 0, |_| {}).err(), Some(Error::BadLayout));
    assert!(matches!(Host::new(window, 8, |_| {}), Err(Error::OutsideWindow { .. })));
    for start in (0..64).step_by(4) {
        let window = window.known_as(0x7_2000_0000 + start);
        assert_talks(&mut boot_host(window, 4, |_| {}), &mut boot_remote(window, |_| {}));
    }
}

#[test]
fn either_core_may_reboot_unseen_with_messages_on_their_way() {
    let (memory, mut host, mut remote) = pair(4);
    for round in 0..30 {
        assert_talks(&mut host, &mut remote);
        for _ in 0..round % 5 {
            host.send(b"old").unwrap();
            remote.send(b"old").unwrap();
        }
        if round % 3 != 0 {
            host = boot_host(memory.window(), 4, Doorbell::default());
        }
        if round % 3 != 1 {
            remote = boot_remote(memory.window(), Doorbell::default());
        }
    }
}

#[test]
fn endpoints_share_a_transport_and_follow_announcements() {
    let (_, Core(mut host, _), Core(mut remote, _)) = pair(4);
    let long = "a-name-that-is-longer-than-linux-keeps";
    let mut offered = [Endpoint::offer("short", 1), Endpoint::offer(long, 2)];
    let mut sought = [Endpoint::seek(long, 10), Endpoint::seek("short", 11), Endpoint::seek("absent", 12)];
    let mut listen = |host: &mut Host<_>| {
        while let Some(message) = host.receive(&mut [0; 40]).unwrap() {
            sought.iter_mut().for_each(|endpoint| assert_eq!(endpoint.accept(message), None));
        }
        sought.each_ref().map(Endpoint::peer)
    };
    offered.iter_mut().for_each(|endpoint| endpoint.poll(&mut remote).unwrap());
    assert_eq!(listen(&mut host), [Some(2), Some(1), None]);
    offered[0].withdraw(&mut remote).unwrap();
    assert_eq!(listen(&mut host), [Some(2), None, None]);

    for source in [1026, 1027] {
        let message = Message { source, destination: 2, payload: b"x" };
        assert_eq!(offered.each_mut().map(|endpoint| endpoint.accept(message)), [None, Some(&b"x"[..])]);
        assert_eq!(offered.each_ref().map(Endpoint::peer), [None, Some(source)]);
    }
}

/// A core that works on a copy of the memory, which only its cache hooks keep in step.
struct Cached {
    cache: Memory,
    memory: Memory,
}

impl Cached {
    fn pairs<'a>(&self, words: &'a [AtomicU32]) -> impl Iterator<Item = (&'a AtomicU32, &'a AtomicU32)> {
        let first = words.as_ptr().addr().saturating_sub(self.cache.0.as_ptr().addr()) / 4;
        words.iter().zip(self.memory.0.iter().skip(first))
    }
}

impl Hooks for Cached {
    fn notify(&mut self, _: u32) {}

    fn invalidate(&mut self, words: &[AtomicU32]) {
        self.pairs(words).for_each(|(cached, shared)| cached.store(shared.load(Relaxed), Relaxed));
    }

    fn clean(&mut self, words: &[AtomicU32]) {
        self.pairs(words).for_each(|(cached, shared)| shared.store(cached.load(Relaxed), Relaxed));
    }
}

#[test]
fn the_cache_hooks_cover_every_access() {
    let [memory, first, second] = [(); 3].map(|()| Memory::new(memory_for(2)));
    let mut host = boot_host(first.window(), 2, Cached { cache: first, memory });
    let mut remote = boot_remote(second.window(), Cached { cache: second, memory });
    (0..5).for_each(|_| assert_talks(&mut host, &mut remote));
}
