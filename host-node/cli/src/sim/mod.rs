//! `orbus sim`: a board with an IMU, running the real firmware crates in real time behind a pty.

mod chip;
mod clock;
mod firmware;
mod pty;
mod uart;

use crate::{arguments, stop};
use anyhow::{Context as _, Result};
use chip::Chip;
use clock::BoardClock;
use orbus_host::link::{Address, DEFAULT_BAUD, Log};
use orbus_mcu::{Clock, StaticBus};
use orbus_sim::motion::{Motion, Reading, Recorded, Vibrating, Wobble};
use pty::Pty;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};
use uart::Uart;

/// PX4's `sensor_combined` has no temperature.
const RECORDED_TEMPERATURE: f32 = 25.0;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  orbus sim --pty /tmp/board & orbus bridge serial:/tmp/board
  orbus sim --pty /tmp/left --name left --chip lsm6dso --baud 115200
  orbus sim --pty /tmp/board --motion flight.ulg")]
pub struct Args {
    /// Where to link the board's serial port, for `orbus bridge serial:PATH`
    #[arg(long, value_name = "PATH")]
    pty: PathBuf,
    /// The board's node name
    #[arg(long, value_name = "NODE", default_value = "sim", value_parser = arguments::node_name)]
    name: String,
    /// The board's unique id [default: made from its name]
    #[arg(long, value_name = "N")]
    id: Option<u64>,
    /// The speed to which both directions are paced
    #[arg(long, default_value_t = DEFAULT_BAUD, value_parser = clap::value_parser!(u32).range(50..))]
    baud: u32,
    /// The IMU that the board has
    #[arg(long, value_enum, default_value_t = Chip::Icm42688)]
    chip: Chip,
    /// Move the IMU as `sensor_combined` of this PX4 log did, in a loop [default: gentle rocking]
    #[arg(long, value_name = "FILE.ulg")]
    motion: Option<PathBuf>,
    /// Add white noise to the motion, with a standard deviation of 2 m/s² and 0.1 rad/s
    #[arg(long)]
    vibration: bool,
}

fn recording(path: &Path) -> Result<Recorded> {
    let records = orbus_ulog::read_imu(File::open(path)?)?.into_iter().map(|record| {
        (record.timestamp, Reading { accel: record.accel, gyro: record.gyro, temperature: RECORDED_TEMPERATURE })
    });
    Recorded::new(records.collect()).context("it has no samples")
}

fn motion(args: &Args) -> Result<Box<dyn Motion>> {
    let calm: Box<dyn Motion> = match &args.motion {
        Some(path) => Box::new(recording(path).with_context(|| format!("cannot play {}", path.display()))?),
        None => Box::new(Wobble::default()),
    };
    Ok(if args.vibration { Box::new(Vibrating(calm)) } else { calm })
}

pub fn run(args: Args) -> Result<()> {
    static BUS: StaticBus<{ 128 << 10 }> = StaticBus::new();
    static IS_STOPPED: AtomicBool = AtomicBool::new(false);

    let motion = motion(&args)?;
    stop::on_signal(&[], || IS_STOPPED.store(true, Relaxed))?;
    let pty = Pty::linked_at(&args.pty).with_context(|| format!("cannot put a port at {}", args.pty.display()))?;
    let log = Log::to(std::io::stdout())?;

    let (clock, waker) = BoardClock::start();
    let model = args.chip.model(clock, motion);
    let unique_id = args.id.map_or(args.name.clone().into_bytes(), |id| id.to_le_bytes().into());
    let bus = BUS.start(&args.name, &unique_id, clock)?;
    let uart = Uart::new(clock, args.baud);
    let port = Address::Serial(args.pty, args.baud);
    log.line(format!("board `{}` is running: join it with `orbus bridge {port}`", args.name));
    log.line(format!("its clock started at {} µs of this machine's", clock.started_at()));
    log.line("IMU off".into());

    let (mut firmware, mut rate) = (pin!(firmware::main(&bus, clock, args.chip, &model, &uart)), None);
    // The link's heartbeat wakes the board often enough to notice a stop.
    while !IS_STOPPED.load(Relaxed) {
        uart.fill_from(&pty)?;
        if let Poll::Ready(Err(error)) = firmware.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Err(error.context("the simulated firmware has failed"));
        }
        uart.drain_to(&pty)?;
        if std::mem::replace(&mut rate, model.output_rate_hz()) != rate {
            log.line(rate.map_or("IMU off".into(), |hertz| format!("IMU on at {} Hz", (hertz * 10.0).round() / 10.0)));
        }
        pty.wait(uart.can_receive(), clock.take_alarm().saturating_sub(clock.now()))?;
    }
    Ok(())
}
