//! The two images of `firmware/mps2-an521` in QEMU, as a Linux program sees them through `orbus bridge`.

#[path = "../../../../firmware/mps2-an521/src/messages.rs"]
mod messages;

use crate::process::{PATIENCE, Process, await_some, await_that};
use crate::rig::Rig;
use messages::{HEALTH, Health, LEDS, Leds, STATUS, Status};
use orbus_host::sensors::{SENSOR_ACCEL, SensorAccel};
use orbus_host::{MAX_QUEUE, Publisher, Subscriber};
use orbus_sim::motion::{GRAVITY, Motion, Wobble};
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Duration;

/// The chip's step at ±16 g.
const STEP: f32 = GRAVITY / 2048.0;
const RATE_HZ: u32 = 200;
const SAMPLES: usize = 400;
/// Commands go on until they have pinned core 1's clock down to this many microseconds.
const WIDEST_BRACKET: i64 = 10_000;

/// Core 1's clock minus the host's lies between these.
///
/// Core 1 reads its clock after a command has left and before the answer is back, and QEMU's clock runs at the
/// host's speed. So these owe nothing to the links' own estimates.
#[derive(Clone, Copy, Debug)]
struct Bracket {
    low: i64,
    high: i64,
}

impl Bracket {
    const ANY: Self = Self { low: i64::MIN / 2, high: i64::MAX / 2 };

    fn width(self) -> i64 {
        self.high - self.low
    }

    /// What core 1's clock may have read at a time that the links have converted. They are held to a round trip.
    fn own_times(self, converted: u64) -> std::ops::RangeInclusive<u64> {
        let at = |offset| converted.saturating_add_signed(offset);
        at(self.low - self.width() / 2)..=at(self.high + self.width() / 2)
    }
}

struct Board<'a> {
    rig: &'a Rig,
    commands: Publisher<Leds>,
    answers: Subscriber<Status>,
    sequence: u32,
    bracket: Bracket,
    _processes: [Process; 2],
}

impl<'a> Board<'a> {
    fn start(rig: &'a Rig) -> Self {
        let mut qemu = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../firmware/mps2-an521/qemu.sh"));
        qemu.arg(std::env::var_os("ORBUS_TEST_IMAGES").expect("cargo xtask test-firmware builds the images"));
        qemu.args(["uart", "-monitor", "unix:monitor,server=on,wait=off"]).current_dir(rig.path(""));
        let _processes = [Process::start(qemu), rig.start("bridge unix:uart")];
        let (commands, answers) = (rig.bus.advertise(LEDS).unwrap(), rig.bus.subscribe(STATUS).unwrap());
        Self { rig, commands, answers, sequence: 0, bracket: Bracket::ANY, _processes }
    }

    /// `None` if no answer comes soon, as while the links start.
    fn try_command(&mut self, lit: u8) -> Option<Status> {
        self.sequence += 1;
        let sent_at = self.rig.bus.now();
        self.commands.publish(&Leds { timestamp: sent_at, sequence: self.sequence, lit }).unwrap();
        let mut answers = std::iter::from_fn(|| self.answers.recv_timeout(Duration::from_millis(500)).ok());
        let answer = answers.find(|answer| answer.sequence == self.sequence)?;
        let ahead_of = |host_time: u64| answer.own_time as i64 - host_time as i64;
        self.bracket.low = self.bracket.low.max(ahead_of(self.rig.bus.now()));
        self.bracket.high = self.bracket.high.min(ahead_of(sent_at));
        Some(answer)
    }

    fn command(&mut self, lit: u8) -> Status {
        await_some("an answer from core 1", || self.try_command(lit))
    }

    fn await_imu_rate(&mut self, hertz: u32) {
        await_that(&format!("the chip to run at {hertz} Hz"), || self.command(0).imu_rate == hertz as f32);
    }

    fn measure_clock(&mut self) {
        self.bracket = Bracket::ANY;
        for lit in (0..4).cycle().take(20) {
            assert_eq!(self.command(lit).lit, lit);
        }
        await_that("a quick answer", || self.try_command(0).is_some() && self.bracket.width() < WIDEST_BRACKET);
        assert!(self.bracket.width() >= 0, "core 1's clock has jumped: {:?}", self.bracket);
    }

    /// Each sample must be, within the chip's step, what the motion was at its time.
    fn check_stream(&self, accel: &mut Subscriber<SensorAccel>) {
        let (since, missed_before) = (self.rig.bus.now(), accel.missed());
        let samples: Vec<SensorAccel> = (0..SAMPLES).map(|_| next_after(accel, since)).collect();
        for sample in &samples {
            let axes = [sample.x, sample.y, sample.z];
            let fits = |time| Wobble::default().at(time).accel.iter().zip(axes).all(|(a, b)| (a - b).abs() <= STEP);
            let mut times = self.bracket.own_times(sample.timestamp).step_by(50);
            assert!(times.any(fits), "{sample:?} is not the motion at its time, by {:?}", self.bracket);
        }
        assert!(samples.is_sorted_by(|earlier, later| earlier.timestamp < later.timestamp));
        let mut intervals: Vec<u64> = samples.windows(2).map(|pair| pair[1].timestamp - pair[0].timestamp).collect();
        intervals.sort();
        let (median, SensorAccel { x, y, z, .. }) = (intervals[SAMPLES / 2], samples[SAMPLES - 1]);
        assert!(median.abs_diff((1_000_000 / RATE_HZ).into()) <= 50, "samples are {median} µs apart");
        println!(
            "   {SAMPLES} samples, {median} µs apart, {} missed; the last is ({x:.3}, {y:.3}, {z:.3}) m/s²",
            accel.missed() - missed_before
        );
        println!("   each is the chip's motion at its time in this machine's clock, ±{} µs", self.bracket.width());
    }

    fn reset(&mut self) {
        let before = self.bracket;
        let mut monitor = UnixStream::connect(self.rig.path("monitor")).unwrap();
        monitor.write_all(b"system_reset\n").unwrap();
        await_that("core 1's clock to start anew", || self.try_command(0).is_some() && self.bracket.high < before.low);
    }
}

/// The next sample from after `since`.
#[track_caller]
fn next_after(subscriber: &mut Subscriber<SensorAccel>, since: u64) -> SensorAccel {
    let started = std::time::Instant::now();
    loop {
        let sample = subscriber.recv_timeout(PATIENCE.saturating_sub(started.elapsed())).unwrap();
        if sample.timestamp > since {
            return sample;
        }
    }
}

#[test]
#[ignore = "needs QEMU and the images: run `cargo xtask test-firmware`"]
fn two_cores_serve_linux_over_rpmsg_and_a_uart() {
    let rig = Rig::alone();
    println!("Linux <- UART -> core 0 <- RPMsg -> core 1, with an ICM-42688-P");
    let mut board = Board::start(&rig);

    println!("1. Commands set core 1's LEDs. Nobody has subscribed, so its IMU is off.");
    board.measure_clock();
    rig.await_topic("sensor_accel");
    assert_eq!(board.command(0).imu_rate, 0.0);

    println!("2. This process subscribes to sensor_accel at {RATE_HZ} Hz, and core 1's driver starts the chip.");
    let mut accel = rig.bus.subscribe(SENSOR_ACCEL).unwrap();
    accel.set_frequency(RATE_HZ).unwrap();
    accel.set_backlog(MAX_QUEUE).unwrap();
    board.await_imu_rate(RATE_HZ);
    board.check_stream(&mut accel);

    println!("3. Each core publishes from its timer's interrupt handler.");
    for (core, timer_interrupt) in [("core0", 3), ("core1", 4)] {
        let health = rig.bus.subscribe(HEALTH.on(core)).unwrap().recv_timeout(PATIENCE).unwrap();
        let Health { interrupt, arena_used, stack_used, .. } = health;
        println!("   {core}, interrupt {interrupt}: {arena_used} bytes of arena and {stack_used} of stack used");
        assert_eq!(interrupt, timer_interrupt);
    }

    println!("4. The board is reset, and the same subscription gets samples again.");
    board.reset();
    board.measure_clock();
    board.await_imu_rate(RATE_HZ);
    board.check_stream(&mut accel);

    println!("5. Core 1's modules are stopped, started and asked from the shell.");
    let module = |line: &str| {
        let said = rig.run(&format!("module {line}")).stdout.text();
        println!("   $ orbus module {line}\n   {}", said.replace('\n', "\n   "));
        said
    };
    module("imu stop");
    board.await_imu_rate(0);
    module("core1/imu start");
    board.await_imu_rate(RATE_HZ);
    assert!(module("imu status").ends_with("ICM-42688-P: on, for an interval of 5000 µs and a latency of 0 µs"));
    module("spin start --busy 3000");
    await_that("spin to block", || rig.array("module")[1]["present_run_us"].as_u64() > Some(100_000));
    assert!(module("list").ends_with("and still in it"));
    module("spin stop");
    assert!(
        module("spin status").contains("stopped")
            && rig.array("module")[1]["longest_run_us"].as_u64() >= Some(3_000_000)
    );

    println!("6. The subscriber leaves, and the chip is turned off.");
    drop(accel);
    board.await_imu_rate(0);
}
