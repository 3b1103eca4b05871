//! Times modules beside plain tokio tasks. `cargo xtask bench modules` runs it.

use orbus_host::module::{Arguments, Context, Failure, Module, Program, Setup, Shell, State, WorkQueue, shell_topic};
use orbus_host::{Bus, Linux, Message, Topic};
use std::time::{Duration, Instant};
use tokio::sync::{broadcast, mpsc};
use tokio::task::{LocalSet, spawn_local};

const ROUNDS: usize = 15;
const RALLY: u32 = 20_000;
const TICKS: usize = 100;
/// Not a whole number of tokio's milliseconds, as few control loops' periods are.
const PERIOD: Duration = Duration::from_micros(2500);

#[derive(Message, Clone, Copy)]
struct Ball {
    timestamp: u64,
    spin: [f32; 4],
}
const BALL: Ball = Ball { timestamp: 0, spin: [0.0; 4] };
const COURT: Topic<Ball> = Topic::new("court");

enum Role {
    Serve,
    Return,
    Tick,
}

/// Sends a figure for each round.
struct Player(Role);

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn nanos_a_run(began: Instant) -> f64 {
    began.elapsed().as_nanos() as f64 / f64::from(2 * RALLY)
}

impl Module<Linux> for Player {
    const USAGE: &'static str = "start serve|return|tick";
    type Devices = mpsc::UnboundedSender<f64>;

    fn new(arguments: &mut Arguments) -> Result<Self, Failure> {
        Ok(Self(match arguments.text() {
            Some("serve") => Role::Serve,
            Some("tick") => Role::Tick,
            _ => Role::Return,
        }))
    }

    async fn run(&mut self, context: &Context<'_, Linux>, figures: &mut Self::Devices) -> Result<(), Failure> {
        let (bus, side) = (context.bus(), u8::from(matches!(self.0, Role::Serve)));
        let (mut ours, mut theirs) = (bus.subscribe(COURT.instance(side))?, bus.advertise(COURT.instance(1 - side))?);
        let (began, mut ticker, mut lateness) = (Instant::now(), context.every(PERIOD), Vec::new());
        match self.0 {
            Role::Return => {
                while let Some(ball) = context.wait(self, ours.recv_async()).await {
                    theirs.publish(&ball?)?;
                }
            }
            Role::Serve => {
                for _ in 0..RALLY {
                    theirs.publish(&BALL)?;
                    context.wait(self, ours.recv_async()).await.transpose()?;
                }
                figures.send(nanos_a_run(began))?;
            }
            Role::Tick => {
                for _ in 0..TICKS {
                    lateness.extend(context.wait(self, ticker.tick()).await.map(|tick| (bus.now() - tick) as f64));
                }
                figures.send(median(lateness))?;
            }
        }
        Ok(())
    }
}

async fn tokio_rally() -> f64 {
    let ((serve, mut served), (answer, mut answered)) = (broadcast::channel(1), broadcast::channel(1));
    spawn_local(async move { while served.recv().await.is_ok_and(|ball| answer.send(ball).is_ok()) {} });
    let rally = async move {
        let began = Instant::now();
        for _ in 0..RALLY {
            assert!(serve.send(BALL).is_ok() && answered.recv().await.is_ok());
        }
        nanos_a_run(began)
    };
    spawn_local(rally).await.unwrap()
}

async fn tokio_lateness() -> f64 {
    let (mut interval, mut lateness) = (tokio::time::interval(PERIOD), Vec::new());
    for _ in 0..TICKS {
        lateness.push(interval.tick().await.elapsed().as_micros() as f64);
    }
    median(lateness)
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let (bus, (tell, mut told)) = (Bus::open_at(folder.path().join("bus")).unwrap(), mpsc::unbounded_channel());
    let (mut program, queue) = (Program::new(&bus), WorkQueue::new("court", 0));
    program.add(Setup::<Player>::new("wall").on(queue).started(""), tell.clone()).unwrap();
    program.add(Setup::<Player>::new("player").on(queue), tell).unwrap();
    let measure = async {
        let topic = shell_topic(&bus.node_name().unwrap());
        let (mut shell, mut rounds) = (Shell::new(&bus, &topic, 0, Duration::from_secs(5)).unwrap(), Vec::new());
        for _ in 0..ROUNDS {
            let mut play = async |role| {
                shell.command("player", &["start", role], &mut String::new()).await.unwrap();
                let figure = told.recv().await.unwrap();
                while shell.summary("player").await.unwrap().is_some_and(|player| player.state != State::Stopped) {}
                figure
            };
            let round = [play("serve").await, tokio_rally().await, play("tick").await, tokio_lateness().await];
            let began = Instant::now();
            shell.command("wall", &["status"], &mut String::new()).await.unwrap();
            rounds.push([round.as_slice(), &[began.elapsed().as_micros() as f64]].concat());
        }
        for (index, key) in ["run.orbus", "run.tokio", "late.orbus", "late.tokio", "status"].iter().enumerate() {
            println!("module.{key} {:.1}", median(rounds.iter().map(|round| round[index]).collect()));
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    LocalSet::new().block_on(&runtime, program.run_until(measure)).unwrap();
}
