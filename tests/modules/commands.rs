//! Starting, stopping and asking.

use crate::probe::{Hooks, INPUT, Probe};
use crate::rig::Rig;
use orbus_mcu::module::{Modules, Setup, State, shell_topic};
use orbus_mcu::{Request, RequestKind};
use orbus_sim::{Board, Simulation, Wire};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::time::Duration;

#[test]
fn a_module_starts_once_and_its_demand_ends_with_it() {
    let rig = Rig::new();
    let input = rig.host.bus().advertise(INPUT).unwrap();
    let await_subscribers = |count| rig.sim.run_until(Duration::from_secs(1), || input.demand().subscribers == count);
    assert_eq!(rig.error("probe stop"), "it is not running");
    assert_eq!(rig.error("probe add 1"), "it is not running");
    for round in 1..=3 {
        assert_eq!((rig.summary("probe").state, rig.ok("probe status")), (State::Stopped, String::new()));
        rig.ok("probe start");
        assert_eq!(rig.error("probe start"), "it is running already");
        assert!(await_subscribers(1));
        assert_eq!((rig.ok("probe add 5"), rig.ok("probe status")), ("5".into(), "total 5\n".into()));
        assert_eq!(rig.summary("probe").state, State::Running);
        rig.ok("probe stop");
        assert!(await_subscribers(0));
        assert_eq!(rig.stops(), round);
    }
}

#[test]
fn restarts_take_no_more_memory() {
    let rig = Rig::new();
    let used = || {
        (0..5).for_each(|_| _ = (rig.ok("probe start"), rig.ok("probe stop")));
        rig.board.used()
    };
    assert_eq!(used(), used());
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let rig = Rig::new();
    assert_eq!(rig.error("probe start --cuont 2"), "it does not take `--cuont`: see `help`");
    assert_eq!(rig.error("probe start --count x"), "--count cannot be `x`: invalid digit found in string");
    assert_eq!(rig.error("porbe start"), "its program has no such module");
    assert!(rig.error(&format!("probe start{}", " a".repeat(33))).contains("MAX_WORDS"));
    assert!(rig.error(&format!("probe start {}", "a".repeat(250))).contains("MAX_PAYLOAD"));
    assert_eq!((rig.summary("probe").state, rig.stops()), (State::Stopped, 0));
    rig.ok("probe start");
    assert_eq!(rig.error("probe stop now"), "`stop` takes no arguments");
    assert_eq!(rig.error("probe fly"), "it has no command `fly`: see `help`");
    assert_eq!(rig.error("probe add"), "NUMBER is missing: see `help`");
    assert_eq!(rig.error("probe add 1 2"), "the command has run, but it does not take `2`: see `help`");
    assert_eq!(rig.ok("probe status"), "total 1\n");
}

#[test]
fn a_failure_is_told_to_whoever_starts_or_asks_and_the_devices_are_made_safe() {
    let rig = Rig::new();
    assert_eq!(rig.error("probe start --fail"), "the probe has broken");
    rig.ok("probe start");
    rig.ok("probe fail");
    assert_eq!((rig.summary("probe").state, rig.stops()), (State::Failed, 2));
    assert_eq!(rig.error("probe status"), "the probe has broken");
    rig.ok("probe start");
    rig.ok("probe quit");
    assert_eq!((rig.summary("probe").state, rig.stops()), (State::Stopped, 3));
}

#[test]
fn long_replies_come_in_pages_and_one_past_the_limit_says_so() {
    let rig = Rig::new();
    assert_eq!(rig.ok("probe help"), include_str!("probe.rs"));
    rig.ok("probe start");
    for times in [0, 1, 82, 83, 682] {
        assert_eq!(rig.ok(&format!("probe repeat € {times}")), "€".repeat(times));
    }
    let cut = rig.ok("probe repeat € 683");
    assert!(
        cut.len() > 2040 && cut.ends_with("€…\n(cut off at the REPLY bytes of its `Modules<N, REPLY>`)\n"),
        "{cut}"
    );
}

#[test]
fn concurrent_commands_each_run_once_and_get_their_own_reply() {
    let rig = Rig::new();
    let starts: Vec<_> = (0..6).map(|_| rig.begin("probe start")).collect();
    assert_eq!(starts.iter().filter(|start| rig.finish(start).is_ok()).count(), 1);
    let sums: Vec<_> = (0..8).map(|_| rig.begin("probe add 1")).collect();
    let texts: Vec<_> = ('a'..'g').map(|letter| (letter, rig.begin(&format!("probe repeat {letter} 700")))).collect();
    let mut sums: Vec<u32> = sums.iter().map(|sum| rig.finish(sum).unwrap().parse().unwrap()).collect();
    sums.sort();
    assert_eq!(sums, Vec::from_iter(1..=8));
    for (letter, text) in texts {
        assert_eq!(rig.finish(&text), Ok(letter.to_string().repeat(700)));
    }
}

#[test]
fn a_stop_may_take_5_s_and_is_then_cut_off_and_reported() {
    let rig = Rig::new();
    rig.ok("probe start --linger 4800");
    let stop = rig.begin("probe stop");
    rig.sim.run_for(Duration::from_secs(1));
    assert_eq!(rig.summary("probe").state, State::Stopping);
    assert_eq!(rig.error("probe start"), "it is still stopping");
    assert_eq!(rig.finish(&stop), Ok(String::new()));

    rig.ok("probe start --linger 60000");
    let began = rig.sim.now();
    assert_eq!(rig.error("probe stop"), "it did not stop within 5 s, and was cut off");
    assert!((5_000_000..5_500_000).contains(&(rig.sim.now() - began)));
    assert_eq!(rig.stops(), 2);
    rig.ok("probe start");
}

#[test]
fn a_command_that_a_blocked_queue_has_not_taken_never_runs() {
    let rig = Rig::new();
    let late = rig.modules.add(&rig.board.bus(), Setup::<Probe>::new("late")).unwrap();
    assert_eq!(rig.error("late start"), "it has not taken the command within 1 s: it or its queue is blocked");
    rig.board.spawn(async { _ = late.run(Hooks::default()).await });
    assert_eq!(rig.summary("late").state, State::Stopped);
    rig.ok("late start");
}

#[test]
fn a_shell_that_dies_halfway_keeps_nobody_waiting_for_long() {
    let rig = Rig::new();
    let _help = rig.begin("probe help");
    rig.sim.run_for(Duration::from_millis(150));
    rig.host.reset();
    rig.ok("probe start");
}

#[test]
fn names_and_capacities_are_checked() {
    let rig = Rig::new();
    let add = |name| rig.modules.add(&rig.board.bus(), Setup::<Probe>::new(name));
    let error = |name| add(name).err().unwrap().to_string();
    assert_eq!(error("probe"), "this node has a module `probe` already");
    assert!(["list", "", "a/b", "a_name_of_25_letters_here"].map(error).iter().all(|text| text.contains("no name")));
    let second = add("second").unwrap();
    assert_eq!(error("third"), "too many modules: raise N in `Modules<N>`");
    drop(second);
    assert!(add("third").is_ok());
}

#[test]
fn any_bytes_in_a_request_leave_the_program_working() {
    let (rig, mut random) = (Rig::new(), SmallRng::seed_from_u64(1));
    let mut program = rig.board.bus().observe(&shell_topic("board"), 0).unwrap();
    let (done, is_done) = std::sync::mpsc::channel();
    rig.board.spawn(async move {
        let parts: [&[u8]; 10] =
            [b"probe\0", b"start\0", b"stop\0", b"help\0", b"repeat\0", b"9\0", b"\0", b"\xff", b"\x01", b"\0\0\0\0"];
        for _ in 0..5000 {
            let bytes: Vec<_> = (0..random.random_range(0..5)).map(|_| parts[random.random_range(0..10)]).collect();
            let request = Request::with_payload(RequestKind::Driver(random.random_range(0..4)), &bytes.concat());
            let reply = program.request_async(&request.unwrap(), Duration::from_secs(1)).await;
            assert_ne!(reply, Err(orbus_mcu::Error::Timeout));
        }
        done.send(()).unwrap();
    });
    assert!(rig.sim.run_until(Duration::from_secs(60), || is_done.try_recv().is_ok()));
    assert_eq!(rig.ok("probe help"), include_str!("probe.rs"));
}

#[test]
fn a_board_takes_no_memory_for_the_modules_of_other_nodes() {
    let sim = Simulation::new(1);
    let [host, board] = [Board::host("linux"), Board::mcu("board")].map(|board| sim.add(board));
    sim.connect(&host, &board, Wire::uart(921_600));
    let used_after_serving_on = |node: &orbus_sim::Node| {
        node.on_boot(async |bus, _| _ = Modules::<1>::new().serve(&bus).await.unwrap());
        sim.run_for(Duration::from_secs(1));
        board.used()
    };
    assert_eq!(used_after_serving_on(&board), used_after_serving_on(&host));
}
