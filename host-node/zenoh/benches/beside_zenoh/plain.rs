//! A plain Zenoh subscriber, fed by plain Zenoh or by a gateway. A sample has arrived when its callback has it.

use crate::chain::{Chain, free_endpoint};
use crate::process::{PATIENCE, await_that};
use crate::samples::{Noise, Sample};
use crate::{Figures, ROUND, median};
use anyhow::{Result, anyhow, ensure};
use orbus_host::Topic;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};
use zenoh::pubsub::Subscriber;
use zenoh::qos::CongestionControl;
use zenoh::{Config, Session, Wait};

/// As between the gateways' samples.
const PAUSE: Duration = Duration::from_millis(1);
/// How many samples of JSON may be on their way. Zenoh would drop what its buffers do not hold.
const JSON_WINDOW: u64 = 512;

fn done<T>(action: impl Wait<To = zenoh::Result<T>>) -> Result<T> {
    action.wait().map_err(|error| anyhow!(error))
}

fn open(mode: &str, side: &str, endpoint: &str) -> Result<Session> {
    let mut config =
        serde_json::json!({"mode": mode, "listen": {"endpoints": []}, "scouting": {"multicast": {"enabled": false}}});
    config[side] = serde_json::json!({"endpoints": [endpoint], "timeout_ms": PATIENCE.as_millis()});
    done(zenoh::open(serde_json::from_value::<Config>(config)?))
}

#[derive(Default)]
struct Tally {
    received: u64,
    awaited: u64,
    /// When the awaited one came.
    at: Option<Instant>,
}

struct Counter {
    tally: Arc<(Mutex<Tally>, Condvar)>,
    _handles: (Subscriber<()>, Session),
}

impl Counter {
    fn of(endpoint: &str) -> Result<Self> {
        let (session, tally) = (open("client", "connect", endpoint)?, Arc::<(Mutex<Tally>, Condvar)>::default());
        let shared = tally.clone();
        let count = move |_| {
            let mut tally = shared.0.lock().unwrap();
            tally.received += 1;
            if tally.received == tally.awaited {
                tally.at = Some(Instant::now());
                shared.1.notify_one();
            }
        };
        Ok(Self { tally, _handles: (done(session.declare_subscriber("orbus/**").callback(count))?, session) })
    }

    /// Returns when the sample of this number arrived, if that was after `send` began.
    fn await_after(&self, number: u64, send: impl FnOnce() -> Result<()>) -> Result<Option<Instant>> {
        self.tally.0.lock().unwrap().awaited = number;
        send()?;
        let (tally, arrival) = &*self.tally;
        let (mut tally, _) =
            arrival.wait_timeout_while(tally.lock().unwrap(), PATIENCE, |tally| tally.received < number).unwrap();
        ensure!(tally.received >= number, "{} samples were lost", number - tally.received);
        Ok(tally.at.take())
    }

    fn received(&self) -> u64 {
        self.tally.0.lock().unwrap().received
    }

    fn latency(&self, mut send: impl FnMut() -> Result<()>) -> Result<f64> {
        let (began, mut times) = (Instant::now(), Vec::new());
        while began.elapsed() < ROUND {
            std::thread::sleep(PAUSE);
            let sent = Instant::now();
            times.extend(self.await_after(self.received() + 1, &mut send)?.map(|at| (at - sent).as_secs_f64() * 1e6));
        }
        Ok(median(times))
    }

    fn rate(&self, window: u64, mut send: impl FnMut() -> Result<()>) -> Result<f64> {
        const BURST: u64 = 128;
        let (began, before) = (Instant::now(), self.received());
        let mut sent = before;
        while began.elapsed() < ROUND {
            sent += BURST;
            self.await_after(sent.saturating_sub(window), || (0..BURST).try_for_each(|_| send()))?;
        }
        self.await_after(sent, || Ok(()))?;
        Ok((sent - before) as f64 / began.elapsed().as_secs_f64())
    }
}

/// Zenoh at its best: express for the latency, and batching with back pressure for the rate.
pub fn alone(size: usize) -> Result<Figures> {
    let endpoint = free_endpoint()?;
    let (session, counter) = (open("peer", "listen", &endpoint)?, Counter::of(&endpoint)?);
    let payload = zenoh::bytes::ZBytes::from(vec![7; size]);
    let publisher = |is_express| {
        let builder = session.declare_publisher("orbus/alone").congestion_control(CongestionControl::Block);
        let publisher = done(builder.express(is_express))?;
        await_that("the subscriber", || Ok(done(publisher.matching_status())?.matching())).map(|()| publisher)
    };
    let (express, batching) = (publisher(true)?, publisher(false)?);
    let latency = counter.latency(|| done(express.put(payload.clone())))?;
    Ok([counter.rate(u64::MAX, || done(batching.put(payload.clone())))?, latency])
}

pub fn json<T: Sample>() -> Result<Figures> {
    let (chain, mut noise) = (Chain::new()?, Noise::new());
    let (counter, mut publisher) =
        (Counter::of(&chain.endpoint)?, chain.first.advertise(Topic::new("json").queue(T::QUEUE))?);
    await_that("the demand", || Ok(publisher.demand().subscribers == 1))?;
    let mut send = || {
        let mut sample = T::random(&mut noise);
        sample.stamp(chain.first.now());
        Ok(publisher.publish(&sample)?)
    };
    let latency = counter.latency(&mut send)?;
    Ok([counter.rate(JSON_WINDOW, send)?, latency])
}
