//! The trigger and the hot shoe on one simulated board. Times are milliseconds from its start.

use embedded_hal::pwm::{ErrorType, SetDutyCycle};
use orbus_camera::capture::{Capture, HotShoe};
use orbus_camera::simulated::{Calendar, EPOCH, Line, RTC_ERROR, gnss_receiver};
use orbus_camera::trigger::{Camera, Pin, Pwm, Shutter, Trigger};
use orbus_camera::{VehicleCommand as Command, VehicleCommandAck as Ack, *};
use orbus_mcu::{MAX_QUEUE, Publisher, Subscriber};
use orbus_module::{Modules, Setup, Shell, shell_topic};
use orbus_sim::{Board, Node, Simulation};
use std::convert::Infallible;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

struct Rig {
    sim: Simulation,
    board: Node,
    shutter: Line,
    button: Line,
    hot_shoe: Line,
    commands: Publisher<Command>,
    acks: Subscriber<Ack>,
    positions: Publisher<VehicleLocalPosition>,
    triggers: Subscriber<CameraTrigger>,
}

impl Rig {
    fn new(arguments: &'static str) -> Self {
        Self::with(arguments, Pin)
    }

    fn with<S: Shutter + 'static>(arguments: &'static str, wire: impl FnOnce(Line) -> S) -> Self {
        let sim = Simulation::new(0);
        let board = sim.add(Board::mcu("board"));
        let (bus, [shutter, button, hot_shoe]) =
            (board.bus(), [true, false, true].map(|rest| Line::new(board.clock(), rest)));
        let (modules, clock) =
            (&*Box::leak(Box::new(Modules::<2>::new())), &*Box::leak(Box::new(Calendar(board.clock()))));
        let trigger = modules.add(&bus, Setup::<Trigger<_, _>>::new("trigger").started(arguments)).unwrap();
        let capture = modules.add(&bus, Setup::<Capture<_>>::new("capture").started("")).unwrap();
        let camera =
            Camera { shutter: wire(shutter.clone()), power_button: Some(button.clone()), clock, last_shot: None };
        let shoe = HotShoe { pin: hot_shoe.clone(), clock };
        board.spawn(async { _ = trigger.run(camera).await });
        board.spawn(async { _ = capture.run(shoe).await });
        board.spawn(async move { _ = modules.serve(&bus).await });
        let (commands, acks) = (bus.advertise(VEHICLE_COMMAND).unwrap(), bus.subscribe(VEHICLE_COMMAND_ACK).unwrap());
        let (positions, mut triggers) =
            (bus.advertise(VEHICLE_LOCAL_POSITION).unwrap(), bus.subscribe(TRIGGERS).unwrap());
        triggers.set_backlog(MAX_QUEUE).unwrap();
        Self { sim, board, shutter, button, hot_shoe, commands, acks, positions, triggers }
    }

    fn until(&mut self, millis: u64) -> &mut Self {
        self.sim.run_for(Duration::from_micros(millis * 1000 - self.sim.now()));
        self
    }

    /// Gives the result that is acknowledged.
    fn send(&mut self, command: u32, parameters: &[f32]) -> u8 {
        let [param1, param2, param3, param4, param5, param6, param7] =
            std::array::from_fn(|index| parameters.get(index).copied().unwrap_or(0.0));
        let (param5, param6) = (param5.into(), param6.into());
        let sent = Command { timestamp: 0, command, param1, param2, param3, param4, param5, param6, param7 };
        self.commands.publish(&sent).unwrap();
        self.sim.run_for(Duration::ZERO);
        self.acks.try_recv().unwrap().filter(|ack| ack.command == command).unwrap().result
    }

    fn one_shot(&mut self, is_test: bool) -> u8 {
        self.send(Command::DO_DIGICAM_CONTROL, &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0, is_test.into()])
    }

    /// Flies north at 1 m for each 10 ms.
    fn fly_until(&mut self, millis: u64) {
        while self.sim.now() < millis * 1000 {
            let next = (self.sim.now() / 10_000 + 1) * 10;
            self.until(next);
            let position =
                VehicleLocalPosition { timestamp: next * 1000, x: next as f32 / 10.0, y: 0.0, xy_valid: true };
            self.positions.publish(&position).unwrap();
        }
        self.sim.run_for(Duration::ZERO);
    }

    fn shell(&self, words: &'static [&'static str]) -> Result<String, String> {
        let (mut shell, (tell, told)) =
            (Shell::new(&self.board.bus(), &shell_topic("board"), 0, Duration::MAX).unwrap(), channel());
        self.board.spawn(async move {
            let mut reply = String::new();
            let done = shell.command("trigger", words, &mut reply).await;
            tell.send(done.map(|()| reply).map_err(|error| error.to_string())).unwrap();
        });
        let mut outcome = None;
        self.sim.run_until(Duration::from_secs(10), || told.try_recv().map(|told| outcome = Some(told)).is_ok());
        outcome.unwrap()
    }

    fn samples(&mut self) -> Vec<CameraTrigger> {
        std::iter::from_fn(|| self.triggers.try_recv().unwrap()).collect()
    }

    /// The time and the number of each sample.
    fn shots(&mut self) -> Vec<(u64, u32)> {
        self.samples().iter().map(|sample| (sample.timestamp / 1000, sample.seq)).collect()
    }
}

fn edges(line: &Line) -> Vec<u64> {
    line.take_edges().iter().map(|(time, _)| time / 1000).collect()
}

#[test]
fn by_default_it_fires_every_40_ms_with_a_rest_between_and_without_drift() {
    let mut rig = Rig::new("--always");
    rig.until(90);
    assert_eq!(
        rig.shutter.take_edges(),
        [(1000, false), (40_000, true), (41_000, false), (80_000, true), (81_000, false)]
    );
    assert!(rig.samples().iter().all(|sample| !sample.feedback));
    assert_eq!(rig.until(40_001).shots().last(), Some(&(40_001, 1000)));
}

#[test]
fn polarity_and_activation_time_are_as_given_and_a_stop_lets_the_pulse_end() {
    let mut rig = Rig::new("--always --interval 100 --activation 7.5 --polarity high");
    rig.until(102).shell(&["stop"]).unwrap();
    rig.until(500);
    assert_eq!(rig.shutter.take_edges(), [(0, false), (1000, true), (8500, false), (101_000, true), (108_500, false)]);
}

struct Servo(Sender<u16>);

impl ErrorType for Servo {
    type Error = Infallible;
}

impl SetDutyCycle for Servo {
    fn max_duty_cycle(&self) -> u16 {
        40_000
    }

    fn set_duty_cycle(&mut self, half_micros: u16) -> Result<(), Infallible> {
        self.0.send(half_micros / 2).unwrap();
        Ok(())
    }
}

#[test]
fn pwm_holds_each_width_for_a_whole_period() {
    let (tell, widths) = channel();
    let mut rig = Rig::with("--always --interval 10", |_| Pwm { output: Servo(tell), period: 20_000 });
    assert_eq!(rig.until(79).shots(), [(20, 0), (60, 1)]);
    assert_eq!(Vec::from_iter(widths.try_iter()), [1500, 1900, 1500, 1900]);
}

#[test]
fn trigger_control_enables_pauses_resets_and_disables() {
    let mut rig = Rig::new("--interval 100");
    let controls = [
        (500, [1., -1., -1.]),
        (750, [-1., -1., 1.]),
        (1000, [1., -1., -1.]),
        (1150, [-1., 1., -1.]),
        (1350, [0., 0., -1.]),
    ];
    for (time, parameters) in controls {
        assert_eq!(rig.until(time).send(Command::DO_TRIGGER_CONTROL, &parameters), Ack::ACCEPTED);
    }
    assert_eq!(rig.until(2000).shots(), [(500, 0), (600, 1), (700, 2), (1000, 3), (1100, 4), (1200, 0), (1300, 1)]);
}

#[test]
fn nothing_fires_sooner_than_the_minimum_interval() {
    let mut rig = Rig::new("--min-interval 300");
    assert_eq!([100, 110, 120].map(|time| rig.until(time).one_shot(false)), [0, 0, Ack::TEMPORARILY_REJECTED]);
    rig.until(450).send(Command::DO_TRIGGER_CONTROL, &[1.0]);
    rig.until(1100).send(Command::DO_SET_CAM_TRIGG_DIST, &[1.0]);
    rig.fly_until(1700);
    assert_eq!(rig.shots(), [(100, 0), (400, 1), (700, 2), (1000, 3), (1300, 4), (1600, 5)]);
}

#[test]
fn a_test_shot_fires_but_is_not_counted() {
    let mut rig = Rig::new("");
    assert_eq!([rig.until(100).one_shot(true), rig.until(200).one_shot(false)], [Ack::ACCEPTED; 2]);
    assert_eq!((rig.until(300).shots(), edges(&rig.shutter)), (vec![(200, 0)], vec![100, 140, 200, 240]));
}

#[test]
fn by_distance_it_fires_every_25_m_and_wants_positions_only_then() {
    let mut rig = Rig::new("--mode distance --always");
    rig.fly_until(600);
    rig.send(Command::DO_SET_CAM_TRIGG_DIST, &[0.0]);
    rig.fly_until(1000);
    assert_eq!((rig.shots(), rig.positions.demand().subscribers), (vec![(10, 0), (260, 1), (510, 2)], 0));
    rig.shutter.take_edges();
    rig.send(Command::DO_SET_CAM_TRIGG_DIST, &[10.0, 5.0, 1.0]);
    rig.fly_until(1250);
    assert_eq!(edges(&rig.shutter)[..2], [1000, 1005]);
    assert_eq!(rig.shots(), [(1000, 3), (1100, 4), (1200, 5)]);
}

#[test]
fn an_oblique_survey_rolls_the_mount_halfway_between_shots() {
    let mut rig = Rig::new("");
    let mut sent = rig.board.bus().subscribe(VEHICLE_COMMAND).unwrap();
    rig.fly_until(100);
    assert_eq!(rig.send(Command::OBLIQUE_SURVEY, &[10.0, 0.0, 0.0, 3.0, 30.0, -90.0]), Ack::ACCEPTED);
    rig.fly_until(460);
    assert_eq!(rig.shots(), [(200, 0), (300, 1), (400, 2)]);
    let aims = std::iter::from_fn(|| sent.try_recv().unwrap()).filter(|sent| sent.command == Command::DO_MOUNT_CONTROL);
    let aims = Vec::from_iter(aims.map(|aim| (aim.timestamp / 1000, aim.param1, aim.param2)));
    assert_eq!(aims, [(100, -90.0, -30.0), (250, -90.0, 0.0), (350, -90.0, 30.0), (450, -90.0, -30.0)]);
}

#[test]
fn commands_that_make_no_sense_are_denied_and_change_nothing() {
    let mut rig = Rig::new("");
    let before = rig.until(1).shell(&["status"]);
    for (command, parameters) in [
        (Command::DO_SET_CAM_TRIGG_DIST, [f32::NAN, 0.0, 1.0, 0.0]),
        (Command::DO_SET_CAM_TRIGG_DIST, [10.0, f32::INFINITY, 1.0, 0.0]),
        (Command::OBLIQUE_SURVEY, [10.0, 5.0, 50.0, 1.0]),
        (Command::OBLIQUE_SURVEY, [10.0, 5.0, 1e30, 3.0]),
    ] {
        assert_eq!(rig.send(command, &parameters), Ack::DENIED);
    }
    assert_eq!((rig.until(500).shots(), rig.shell(&["status"])), (vec![], before));
}

#[test]
fn utc_comes_from_the_real_time_clock_until_a_pps_capture_has_come() {
    let mut rig = Rig::new("--always --interval 700");
    rig.until(1);
    rig.board.spawn(gnss_receiver(rig.board.bus(), rig.board.clock()));
    let errors =
        Vec::from_iter(rig.until(2200).samples().iter().map(|shot| shot.timestamp_utc - EPOCH - shot.timestamp));
    assert_eq!(errors, [RTC_ERROR, RTC_ERROR, 0, 0]);
}

#[test]
fn the_shell_has_status_test_and_test_power() {
    let mut rig = Rig::new("--mode distance");
    rig.until(100).shell(&["test"]).unwrap();
    rig.until(200).shell(&["test_power"]).unwrap();
    assert_eq!((rig.until(500).shots(), edges(&rig.button)), (vec![(100, 0)], vec![200, 400]));
    let status = "disabled, every 2500 cm\nactivation: 40000 µs\nminimum interval: 1000 µs\nnext seq: 1\n";
    assert_eq!(rig.shell(&["status"]).as_deref(), Ok(status));
    rig.shell(&["stop"]).unwrap();
    assert_eq!(rig.shell(&["start", "--interval", "nan"]).unwrap_err(), "--interval is from 0.001 to 3600000 ms");
    assert!(rig.shell(&["start", "--pwm-shoot", "2000"]).unwrap_err().contains("does not take `--pwm-shoot`"));
}

#[test]
fn each_pulse_of_a_bouncing_hot_shoe_is_one_sample() {
    let mut rig = Rig::new("");
    for (time, is_high) in
        [(100, false), (101, true), (102, false), (150, true), (152, false), (153, true), (160, false), (161, true)]
    {
        rig.until(time).hot_shoe.set(is_high);
    }
    assert!(
        rig.until(200)
            .samples()
            .iter()
            .map(|sample| (sample.timestamp, sample.seq, sample.feedback))
            .eq([(100_000, 0, true), (160_000, 1, true)])
    );
}

#[test]
fn a_reset_during_the_shutters_lag_leaves_both_sequences_in_step() {
    let mut rig = Rig::new("--always --interval 100");
    for shot_at in [1, 101, 201, 301] {
        if shot_at == 101 {
            rig.until(110).send(Command::DO_TRIGGER_CONTROL, &[-1.0, 1.0, -1.0]);
        }
        rig.until(shot_at + 30).hot_shoe.set(false);
        rig.until(shot_at + 32).hot_shoe.set(true);
    }
    assert_eq!(Vec::from_iter(rig.samples().iter().map(|sample| sample.seq)), [0, 0, 1, 1, 0, 0, 1, 1]);
}

#[test]
fn a_single_shot_just_before_one_of_the_series_has_its_whole_pulse() {
    let mut rig = Rig::new("--always --interval 1000 --min-interval 100");
    rig.until(999).one_shot(false);
    assert_eq!(edges(&rig.until(2010).shutter), [1, 41, 999, 1039, 1099, 1139, 2001]);
}

#[test]
fn neither_a_command_nor_a_restart_shortens_the_minimum_interval() {
    let mut rig = Rig::new("--min-interval 1000");
    rig.until(100).one_shot(false);
    rig.until(200).shell(&["stop"]).unwrap();
    rig.shell(&["start", "--min-interval", "1000"]).unwrap();
    rig.send(Command::OBLIQUE_SURVEY, &[1.0, 0.0, 10.0, 2.0]);
    rig.fly_until(2500);
    assert_eq!(rig.shots(), [(100, 0), (1100, 0), (2100, 1)]);
}

#[test]
fn a_shot_now_is_the_new_origin_and_never_keeps_the_series_from_stopping() {
    let mut rig = Rig::new("--mode distance --always --min-interval 100");
    rig.fly_until(210);
    rig.send(Command::DO_SET_CAM_TRIGG_DIST, &[25.0, 0.0, 1.0]);
    rig.fly_until(500);
    assert_eq!([rig.one_shot(false), rig.send(Command::DO_SET_CAM_TRIGG_DIST, &[0.0, 0.0, 1.0])], [Ack::ACCEPTED; 2]);
    rig.fly_until(2000);
    assert_eq!(rig.shots(), [(10, 0), (210, 1), (470, 2), (570, 3)]);
}

#[test]
fn an_old_position_fires_nothing() {
    let mut rig = Rig::new("");
    rig.fly_until(100);
    rig.until(1000).send(Command::DO_SET_CAM_TRIGG_DIST, &[25.0]);
    rig.fly_until(1200);
    assert_eq!(rig.shots(), [(1010, 0)]);
}
