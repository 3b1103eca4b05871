//! A real pty that is offered three times what it can carry, in both directions.

use crate::messages::{BALLAST, NOISE, Noise, PING, PONG, Ping};
use crate::process::{PATIENCE, await_that};
use crate::rig::Rig;
use orbus_host::{Field, MAX_QUEUE};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::time::{Duration, Instant};

const CAPACITY: u32 = 921_600 / 10;
/// Samples a second. Only their random bytes count, as their times can be packed.
const RATE: u32 = 3 * CAPACITY / (Noise::SIZE - u64::SIZE) as u32;
const COMMANDS: u32 = 25;
const COMMAND_INTERVAL: Duration = Duration::from_millis(100);
const LIMIT: Duration = Duration::from_millis(100);

fn sleep_until(time: Instant) {
    std::thread::sleep(time.saturating_duration_since(Instant::now()));
}

#[test]
fn commands_and_requests_get_through_within_100_ms() {
    let rig = Rig::alone();
    let (mut pongs, mut noise) = (rig.bus.subscribe(PONG).unwrap(), rig.bus.subscribe(NOISE).unwrap());
    let (mut pings, mut ballast) = (rig.bus.advertise(PING).unwrap(), rig.bus.advertise(BALLAST).unwrap());
    let mut imu = rig.bus.observe("sensor_accel", 0).unwrap();
    noise.set_frequency(RATE).unwrap();
    noise.set_backlog(MAX_QUEUE).unwrap();
    let _board = rig.board();
    await_that("the board's demand", || pings.demand().subscribers > 0 && ballast.demand().subscribers > 0);

    let (started, mut worst, mut delivered) = (Instant::now(), [Duration::ZERO; 2], [0; 2]);
    let link = std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut random = SmallRng::seed_from_u64(0);
            for count in 0..RATE * COMMANDS / 10 {
                sleep_until(started + Duration::from_secs(count.into()) / RATE);
                ballast.publish(&Noise { timestamp: rig.bus.now(), bytes: random.random() }).unwrap();
            }
        });
        for sequence in 0..COMMANDS {
            sleep_until(started + COMMAND_INTERVAL * sequence);
            let sent = rig.bus.now();
            pings.publish(&Ping { timestamp: sent, sequence }).unwrap();
            let pong = pongs.recv_timeout(PATIENCE).unwrap();
            assert_eq!(pong.sequence, sequence);
            worst[0] = worst[0].max(Duration::from_micros(rig.bus.now() - sent));
            delivered[0] = pong.ballast;

            let asked = Instant::now();
            assert_eq!(imu.device_info(PATIENCE).unwrap().name, "ICM-42688-P");
            worst[1] = worst[1].max(asked.elapsed());
            delivered[1] += noise.try_recv_many(&mut Vec::new(), usize::MAX).unwrap() as u32;
        }
        rig.array("links").remove(0)
    });

    println!("worst round trip of a command and a request: {worst:.1?}; samples out and in: {delivered:?}; {link}");
    assert!(worst.iter().all(|time| *time < LIMIT));
    assert_eq!((&link["state"], &link["sessions"]), (&"up".into(), &1.into()));
    let fit = RATE / 3 * COMMANDS / 10;
    assert!(delivered.iter().all(|count| (fit / 2..fit * 5 / 4).contains(count)), "{fit} would fit");
    assert!(noise.missed() > u64::from(fit) && link["missed"].as_u64() > Some(fit.into()));
    assert!(["load_in", "load_out"].iter().all(|load| (0.5..1.1).contains(&link[load].as_f64().unwrap())));
}
