//! Another process's memory is input: whatever it holds, calls return and nothing panics.

use crate::rig::{Count, QUEUED, Task, folder, ms};
use orbus_core::link::{Attachment, Claim, Import, Offered, Stamp, Tap, Via, attach};
use orbus_host::{Bus, Message, Request, RequestKind, Topic};
use rand::rngs::SmallRng;
use rand::{Rng, RngCore, SeedableRng};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::pin::pin;
use std::sync::mpsc::{RecvTimeoutError, channel};

#[derive(Message, Default)]
struct Wider {
    timestamp: u64,
    value: u32,
    extra: u8,
}

/// Overwrites one word of a block's file, mostly one that is in use, and mostly with a value that could be true.
fn damage(file: &File, random: &mut SmallRng) {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let in_use: Vec<usize> = (0..words.len()).filter(|at| words[*at] != 0).collect();
    let mut pick = || in_use[random.random_range(0..in_use.len())];
    let (near, other) = (pick(), words[pick()]);
    let at = match random.random_range(0..4) {
        0 => random.random_range(0..words.len()),
        1 => random.random_range(0..400),
        _ => (near + random.random_range(0..3)).min(words.len() - 1),
    };
    let values =
        [0, 1, u32::MAX, 1 << 31, other, words[at].wrapping_add(1), words[at].wrapping_sub(2), random.next_u32()];
    let value = values[random.random_range(0..values.len())].to_le_bytes();
    let len = if at + 1 < words.len() && random.random_bool(0.3) { 8 } else { 4 };
    file.write_all_at(&[value, value].concat()[..len], at as u64 * 4).unwrap();
}

fn survive(seed: u8) {
    let mut random = SmallRng::seed_from_u64(seed.into());
    let topic = [QUEUED, QUEUED.retained(), QUEUED.retained_while_published().expires(ms(500))][seed as usize % 3];
    let (folder, task) = (folder(), Task::new());
    let bus = Bus::open_at(folder.path()).unwrap();
    let mut publisher = bus.advertise(topic).unwrap();
    publisher.accept_requests().unwrap();
    let mut subscribers = [0, 100, 1_000_000].map(|hertz| {
        let mut subscriber = bus.subscribe(topic).unwrap();
        subscriber.set_frequency(hertz).unwrap();
        subscriber
    });
    let mut by_name = bus.subscribe_by_field_name(Topic::<Wider>::new("count")).unwrap();
    let (mut raw, mut caller) = (bus.subscribe_raw("count", 0).unwrap(), bus.observe("count", 0).unwrap());
    let for_link = |claim| {
        let via = Via { link: 1, private: false };
        attach(bus.platform(), &Attachment { via, ..Attachment::new(topic.definition(), claim) }).unwrap()
    };
    let (mut tap, mut import) = (Tap::new(for_link(Claim::Exact), true), Import::new(for_link(Claim::Shared)));
    let file = File::options().read(true).write(true).open(folder.path().join("count.0")).unwrap();

    for value in 0..60 {
        (0..3).for_each(|_| damage(&file, &mut random));
        let (now, mark) = (bus.now(), tap.mark());
        let sample = Count { timestamp: now, value };
        let _ = publisher.publish_batch(&[sample; 3]);
        import.write(
            &sample.to_bytes(),
            value % 3,
            Some(Offered { stamp: Stamp { id: value, rank: value, at: now, source: value }, ..Offered::default() }),
            now,
        );
        tap.add_own(import.take_weight());
        damage(&file, &mut random);

        for subscriber in &mut subscribers {
            let _ = (subscriber.check(), subscriber.poll_recv(&mut task.context()), subscriber.state());
            let _ = subscriber.try_recv_many(&mut Vec::new(), usize::MAX);
        }
        let _ = (by_name.latest(), raw.recv_timeout(&mut Vec::new(), ms(0)));
        while tap.read(&mut [0; 64], now) > 0 {}
        tap.rewind(mark);
        let _ = pin!(caller.request_async(&Request::new(RequestKind::Info), ms(50))).poll(&mut task.context());
        if let Ok(Some((ticket, request))) = publisher.try_next_request() {
            let _ = publisher.reply(ticket, Ok(&request.payload));
        }
        let _ = bus.subscribe(topic).map(|mut newcomer| (newcomer.try_recv(), newcomer.latest()));
        let _ = (bus.advertise(topic), bus.advertise(Topic::<Wider>::new("count")));
        let _ = bus.for_each_instance(|found| drop(format!("{found:?}")));
    }
    let _ = Bus::open_at(folder.path()).unwrap().subscribe(topic).map(|mut stranger| stranger.try_recv());
}

#[test]
fn garbage_in_a_block_causes_no_panic_and_no_endless_loop() {
    let (progress, seeds) = channel();
    let worker =
        std::thread::spawn(move || (0..45).for_each(|seed| progress.send(seed).map(|()| survive(seed)).unwrap()));
    let mut current = 0;
    loop {
        match seeds.recv_timeout(ms(30_000)) {
            Ok(seed) => current = seed,
            Err(RecvTimeoutError::Timeout) => panic!("seed {current} never ends"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    assert!(worker.join().is_ok(), "seed {current} panics");
}
