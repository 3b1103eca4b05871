//! Agrees on a session, and notices when the peer has left it.
//!
//! Links keep their bytes in order. So once the peer has echoed this node's session number, all that
//! follows belongs to that session, and a `Hello` that echoes another means that the peer has restarted.

use orbus_core::link::hash_name;
use orbus_protocol::message::Hello;

/// How often to say hello to a peer that has not answered, in microseconds.
const REPEAT: u64 = 100_000;

#[derive(Default)]
pub struct Handshake {
    pub session: u32,
    pub peer_session: u32,
    pub is_up: bool,
    /// When to send the next `Hello`.
    pub due: Option<u64>,
}

#[derive(PartialEq)]
pub enum Greeting {
    Nothing,
    /// The session has come up.
    Up,
    /// The peer is no longer in the session that was up.
    Restarted,
}

impl Handshake {
    /// An MCU has no random numbers, so the time and the peer's last number stand in for them.
    pub fn restart(&mut self, node: u32, now: u64) {
        let parts = [self.session, self.peer_session, node, now as u32].map(u32::to_le_bytes);
        *self =
            Self { session: hash_name(&[parts.as_flattened()]).max(1), peer_session: 0, is_up: false, due: Some(now) };
    }

    pub fn handle(&mut self, hello: &Hello, now: u64) -> Greeting {
        let is_new = hello.session != self.peer_session;
        let echoes_us = hello.echo == self.session;
        if self.is_up && (is_new || !echoes_us) {
            return Greeting::Restarted;
        }
        self.peer_session = hello.session;
        let comes_up = echoes_us && !self.is_up;
        self.is_up |= echoes_us;
        if is_new || !echoes_us || !hello.is_up {
            self.due = Some(now);
        } else if self.is_up {
            self.due = None;
        }
        if comes_up { Greeting::Up } else { Greeting::Nothing }
    }

    pub fn sent(&mut self, now: u64) {
        self.due = (!self.is_up).then_some(now + REPEAT);
    }
}
