//! The simulated aircraft, on a thread that keeps it in step with real time.

use anyhow::{Context, Result};
use orbus_camera::simulated::{Exposure, NOISY_UART, equip};
use orbus_host::Bus;
use orbus_sim::{Board, Simulation};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

const STEP: Duration = Duration::from_micros(100);

pub struct Aircraft {
    /// The simulation's time 0, in the clock of the Linux bus.
    pub booted_at: u64,
    asks: Sender<Sender<Vec<Exposure>>>,
}

fn simulate(port: UnixListener, now: impl Fn() -> u64, asks: Receiver<Sender<Vec<Exposure>>>) -> std::io::Result<()> {
    let sim = Simulation::new(1);
    let board = sim.add(Board::mcu("autopilot").drift_ppm(50));
    let (exposures, mut cable) = (equip(&board), sim.connect_socket(&board, port.accept()?.0, NOISY_UART)?);
    loop {
        cable.keep_pace(&now)?;
        asks.try_iter().for_each(|asker| _ = asker.send(exposures.borrow().clone()));
        std::thread::sleep(STEP);
    }
}

impl Aircraft {
    /// It runs from when a bridge connects to `socket` until that has gone.
    pub fn start(socket: &Path, bus: Bus) -> Result<Self> {
        let (port, booted_at, (asks, asked)) = (UnixListener::bind(socket)?, bus.now(), channel());
        std::thread::spawn(move || simulate(port, || bus.now() - booted_at, asked));
        Ok(Self { booted_at, asks })
    }

    /// The pictures so far.
    pub fn exposures(&self) -> Result<Vec<Exposure>> {
        let (tell, told) = channel();
        self.asks.send(tell).ok().and_then(|()| told.recv().ok()).context("the aircraft's link has broken")
    }
}
