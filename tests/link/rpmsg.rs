//! Two cores, one in each role of RPMsg.

use crate::rig::{Small, ms, stream};
use orbus_mcu::rpmsg::{Doorbell, Endpoint, Host, Remote, Setup, Transport, Window, memory_for, run_rpmsg_link};
use orbus_mcu::{Subscriber, Topic};
use orbus_sim::{Board, Node, Simulation};
use std::sync::atomic::AtomicU32;

const UP: Topic<Small> = Topic::new("up").queue(16);
const DOWN: Topic<Small> = Topic::new("down").queue(16);

/// The shared memory, and the host's and the remote's doorbells.
fn chip(size: u16) -> (Window, &'static [Doorbell; 2]) {
    let words: Vec<_> = (0..memory_for(size) / 4).map(|_| AtomicU32::new(0xdead_beef)).collect();
    (Window::new(words.leak()).known_as(0x2000_0000), Box::leak(Box::new([Doorbell::new(), Doorbell::new()])))
}

fn add_remote(sim: &Simulation, shared: Window, doorbells: &'static [Doorbell; 2]) -> Node {
    let node = sim.add(Board::mcu("remote").drift_ppm(50));
    node.on_boot(async move |bus, _| {
        let remote = Remote::new(Setup::Table(shared), shared, shared, |_| doorbells[0].ring());
        run_rpmsg_link(&bus, remote, &doorbells[1]).await.unwrap();
    });
    stream(&node, UP, 1, ms(1));
    node
}

fn cores(sim: &Simulation, size: u16) -> [Node; 2] {
    let (shared, doorbells) = chip(size);
    let (remote, host) = (add_remote(sim, shared, doorbells), sim.add(Board::mcu("host").clock_start(ms(5000))));
    host.on_boot(async move |bus, _| {
        let host = Host::new(shared, size, |_| doorbells[1].ring()).unwrap();
        run_rpmsg_link(&bus, host, &doorbells[0]).await.unwrap();
    });
    stream(&host, DOWN, 0, ms(1));
    [host, remote]
}

/// Both streams start soon, and then arrive whole, at once and in the receiver's time.
#[track_caller]
fn assert_flows(sim: &Simulation, [host, remote]: &[Node; 2]) {
    for (node, topic) in [(host, UP), (remote, DOWN)] {
        let mut subscriber: Subscriber<Small> = node.bus().subscribe(topic).unwrap();
        let mut next = |limit| {
            assert!(sim.run_until(limit, || subscriber.check()));
            subscriber.try_recv().unwrap().unwrap()
        };
        let first = next(ms(500)).label.number;
        for number in first + 1..first + 200 {
            let sample = next(ms(2));
            assert_eq!(sample.label.number, number);
            assert!(sample.timestamp.abs_diff(node.clock().reading_at(sample.label.true_time)) < 100);
        }
    }
}

#[test]
fn topics_cross_both_ways_and_return_after_a_reset_or_a_freeze_of_either_core() {
    for size in [1, 4, 256] {
        let sim = Simulation::new(0);
        let cores = cores(&sim, size);
        assert_flows(&sim, &cores);
        for core in &cores {
            core.reset();
            assert_flows(&sim, &cores);

            core.power_off();
            sim.run_for(ms(3000));
            core.reset();
            assert_flows(&sim, &cores);

            core.freeze(ms(3000));
            sim.run_for(ms(3000));
            assert_flows(&sim, &cores);
        }
    }
}

#[test]
fn demand_lapses_while_the_other_core_is_frozen() {
    let sim = Simulation::new(0);
    let [host, remote] = cores(&sim, 4);
    let (_subscriber, publisher) = (host.bus().subscribe(UP).unwrap(), remote.bus().advertise(UP).unwrap());
    assert!(sim.run_until(ms(500), || publisher.demand().subscribers == 1));
    host.freeze(ms(5000));
    assert!(sim.run_until(ms(1000), || publisher.demand().subscribers == 0));
}

#[test]
fn a_remote_speaks_only_while_its_host_does() {
    let sim = Simulation::new(0);
    let (shared, doorbells) = chip(256);
    add_remote(&sim, shared, doorbells);
    let (mut host, mut endpoint) =
        (Host::new(shared, 256, |_| doorbells[1].ring()).unwrap(), Endpoint::seek("orbus", 7));
    sim.run_for(ms(3000));
    assert_eq!(host.waiting(), 1, "the announcement");
    endpoint.receive(&mut host, &mut [0; 40]).unwrap();

    endpoint.send(&mut host, b"").unwrap();
    sim.run_for(ms(1500));
    let hellos = host.waiting();
    sim.run_for(ms(10_000));
    assert!(hellos > 0 && host.waiting() == hellos);
}
