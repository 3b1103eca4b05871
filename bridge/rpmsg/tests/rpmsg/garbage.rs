//! Shared memory that the other core has scribbled on.

use crate::rig::*;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn no_garbage_causes_a_panic_and_a_reset_clears_it() {
    let mut random = SmallRng::seed_from_u64(0);
    let (memory, mut host, mut remote) = pair(4);
    for _ in 0..5000 {
        assert_talks(&mut host, &mut remote);
        for _ in 0..8 {
            // The table, the rings and the first buffer's header.
            let word = &memory.0[random.random_range(0..132)];
            let near = word.load(Relaxed) ^ 1 << random.random_range(0..32);
            word.store([near, near, random.random(), 0, u32::MAX][random.random_range(0..5)], Relaxed);
            let _ = (host.send(b"host"), remote.send(b"remote"), remote.serve(), host.serve());
        }
        // The remote sees the table without its status, as it does when Linux resets the device.
        memory.put(44, &[0]);
        memory.put(0, &[0]);
        remote.serve();
        host.0.reset().unwrap();
    }
}

#[test]
fn the_cores_recover_by_themselves_from_any_index_and_from_wiped_memory() {
    let mut random = SmallRng::seed_from_u64(0);
    let (memory, mut host, mut remote) = pair(4);
    for _ in 0..1000 {
        // The avail and used indices of both rings.
        for index in [194, 258, 386, 450] {
            assert_talks(&mut host, &mut remote);
            let old = u16::from_le_bytes(memory.get(index, 2).try_into().unwrap());
            memory.put(index, &old.wrapping_add(random.random_range(5..65531)).to_le_bytes());
        }
        assert_talks(&mut host, &mut remote);
        memory.0.iter().for_each(|word| word.store(0, Relaxed));
    }
}
