//! A cable from a simulated node to a real program.

use super::pipe::{Pipe, Receiver, Transmitter};
use super::{Node, Simulation, Wire};
use orbus_mcu::{Link, LinkConfig};
use std::cell::RefCell;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Duration;

/// A cable whose far end is a socket, such as that of `orbus bridge unix:PATH`.
pub struct Socket<'a> {
    sim: &'a Simulation,
    stream: UnixStream,
    /// Toward the node, and from it.
    pipes: Rc<[RefCell<Pipe>; 2]>,
}

fn unless_blocked(result: io::Result<usize>) -> io::Result<usize> {
    result.or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(0) } else { Err(error) })
}

impl Simulation {
    /// Joins a node to a real program. Then let time pass with [`Socket::keep_pace`] alone.
    pub fn connect_socket(&self, node: &Node, stream: UnixStream, wire: Wire) -> io::Result<Socket<'_>> {
        stream.set_nonblocking(true)?;
        let pipe = |()| RefCell::new(Pipe::new(wire, self.timeline.clone(), &mut self.random.borrow_mut()));
        let socket = Socket { sim: self, stream, pipes: Rc::new([(); 2].map(pipe)) };
        let (pipes, baud) = (socket.pipes.clone(), wire.is_baud_known.then_some(wire.baud));
        node.on_boot(async move |bus, _| {
            let link = Link::new(&bus, LinkConfig { baud, ..LinkConfig::default() }).expect("the node has no link");
            link.run(Receiver::open(&pipes[0]), Transmitter(&pipes[1])).await;
        });
        Ok(socket)
    }
}

impl Socket<'_> {
    /// Runs the simulation up to the real time, which `now` gives in microseconds since the simulation's time 0.
    ///
    /// Call it every 100 µs or so: a longer pause is a delay on the cable, and no more.
    pub fn keep_pace(&mut self, now: impl FnOnce() -> u64) -> io::Result<()> {
        let mut bytes = [0; 4096];
        // In this order, no byte arrives at a time before it was sent.
        let len = unless_blocked(self.stream.read(&mut bytes))?;
        self.sim.run_for(Duration::from_micros(now().saturating_sub(self.sim.now())));
        if len > 0 {
            self.pipes[0].borrow_mut().send(&bytes[..len]);
        }
        let arrived = self.pipes[1].borrow_mut().take_arrived();
        // What the socket has no room for is lost, as a UART does not wait.
        if arrived.is_empty() { Ok(()) } else { unless_blocked(self.stream.write(&arrived)).map(drop) }
    }
}
