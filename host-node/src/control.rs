//! The file that a bus's clients share: who is alive, how to wake them, and the bus's identity.
//!
//! A client holds a kernel lock on one byte of this file, so the kernel tells when it has died, in
//! whatever container it ran. Its *token* names it in seats and locks, and is valid while its slot holds it.

use crate::folder::{Folder, failure};
use crate::layout::{self, MAGIC};
use crate::leases::Leases;
use crate::lifeline::{Lifeline, Process};
use crate::mapping::Mapping;
use crate::waiters::{BUCKETS, Buckets};
use crate::{Error, MAX_NODE_NAME, NodeName};
use orbus_core::link::{hash_name, is_node_name, truncated};
use orbus_core::platform::{Node, Seat};
use rustix::io::Errno;
use rustix::rand::{GetRandomFlags, getrandom};
use rustix::thread::futex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32};

/// How many times a bus can be open at once.
pub const MAX_CLIENTS: usize = 1024;
const NAME_LOCKS: usize = 1024;

const NODE_VARIABLE: &str = "ORBUS_NODE";
pub const FILE: &str = ".control";
const DRAFT: &str = ".control-";
/// Marks a dead client's token until its death is announced, in case the one who found it dies too.
const STRUCK: u32 = 1;

#[repr(C, align(64))]
pub struct Client {
    token: AtomicU32,
    generation: AtomicU32,
    /// The word that its keeper sleeps on.
    pub bell: AtomicU32,
    /// Whether it wants the bell rung at the bus's next change.
    pub watching: AtomicU32,
    /// A bit for each bucket of its waiters that has one to wake.
    ready: [AtomicU32; BUCKETS / 32],
    /// How many of its threads are halfway through waking someone.
    pub waking: AtomicU32,
}

impl Client {
    pub fn mark_ready(&self, bucket: usize) {
        self.ready[bucket / 32].fetch_or(1 << (bucket % 32), SeqCst);
    }

    pub fn take_ready(&self) -> Buckets {
        self.ready.each_ref().map(|bits| if bits.load(SeqCst) == 0 { 0 } else { bits.swap(0, SeqCst) })
    }

    fn token(&self) -> u32 {
        self.token.load(SeqCst)
    }

    pub fn ring(&self) {
        self.bell.fetch_add(1, SeqCst);
        let _ = futex::wake(&self.bell, futex::Flags::empty(), 1);
    }
}

#[repr(C)]
pub struct ControlFile {
    magic: AtomicU32,
    node_id: AtomicU32,
    node_name: [AtomicU8; MAX_NODE_NAME],
    /// Counts changes of any block.
    pub changes: AtomicU32,
    /// Counts changes of the set of blocks.
    pub listings: AtomicU32,
    /// About how many blocks there are.
    pub blocks: AtomicU32,
    /// Counts clients that have been found dead, and links whose lease has lapsed.
    pub deaths: AtomicU32,
    /// When any client last looked for dead ones, in milliseconds.
    probed_at: AtomicU32,
    clients_used: AtomicU32,
    pub name_locks: [AtomicU32; NAME_LOCKS],
    clients: [Client; MAX_CLIENTS],
    pub leases: Leases,
}

/// One client's view of the control file.
pub struct Control {
    mapping: Mapping<ControlFile>,
    lifeline: Lifeline,
    pub token: u32,
    pub node: Node,
}

fn slot_of(token: u32) -> usize {
    (token >> 2) as usize % MAX_CLIENTS
}

/// The name that the environment gives this node, if any.
fn given_name(folder: &Folder) -> Result<Option<NodeName>, Error> {
    let Some(name) = std::env::var_os(NODE_VARIABLE).filter(|name| !name.is_empty()) else { return Ok(None) };
    match name.to_str().filter(|name| is_node_name(name)) {
        Some(name) => Ok(Some(truncated(name))),
        None => Err(failure(
            format_args!(
                "{NODE_VARIABLE} is not a node's name (use up to {MAX_NODE_NAME} letters, digits, `_` and `-`)"
            ),
            folder.path(),
        )),
    }
}

fn create(folder: &Folder, name: Option<&str>) -> Result<(), Error> {
    let mut id = [0; 4];
    // It is no secret, and a board that has just booted may lack entropy for minutes. Kernels before 5.6 must wait.
    getrandom(&mut id, GetRandomFlags::INSECURE)
        .or_else(|_| getrandom(&mut id, GetRandomFlags::empty()))
        .map_err(|errno| folder.failure(errno, FILE))?;
    let id = u32::from_le_bytes(id) | Node::TRANSIENT;
    let draft = format!("{DRAFT}{id:08x}");
    let fd = folder.create_file(&draft, size_of::<ControlFile>())?;
    if let Some(mapping) = Mapping::<ControlFile>::new(fd).map_err(|errno| folder.failure(errno, &draft))? {
        let (file, system) = (mapping.head(), rustix::system::uname());
        let name = name.map_or(system.nodename().to_bytes(), str::as_bytes).iter().take_while(|byte| **byte != b'.');
        file.node_name.iter().zip(name).for_each(|(to, byte)| to.store(*byte, Relaxed));
        file.node_id.store(id, Relaxed);
        file.magic.store(MAGIC, SeqCst);
    }
    folder.offer(&draft, FILE)
}

fn is_draft(file: &str) -> bool {
    file.strip_prefix(DRAFT).is_some_and(|id| id.len() == 8 && u32::from_str_radix(id, 16).is_ok())
}

impl Control {
    pub fn open(folder: &Folder) -> Result<Self, Error> {
        let given = given_name(folder)?;
        if folder.open_file(FILE)?.is_none() {
            create(folder, given.as_deref())?;
        }
        let open = || folder.open_file(FILE)?.ok_or_else(|| folder.failure(Errno::NOENT, FILE));
        layout::check(open()?).map_err(|other| failure(other, &folder.path().join(FILE)))?;
        let mapping = Mapping::<ControlFile>::new(open()?).map_err(|errno| folder.failure(errno, FILE))?;
        let mapping =
            mapping.filter(|mapping| mapping.head().magic.load(SeqCst) == MAGIC).ok_or_else(|| folder.foreign(FILE))?;
        let lifeline = Lifeline::new(open()?).map_err(|errno| folder.failure(errno, FILE))?;
        folder.files()?.iter().filter(|file| is_draft(file)).for_each(|file| folder.remove(file));
        let file = mapping.head();
        let name: String =
            file.node_name.iter().map(|byte| char::from(byte.load(Relaxed))).take_while(|c| *c != '\0').collect();
        let name = truncated(if is_node_name(&name) { &name } else { "linux" });
        // Carrying on under another name would leave what is addressed to this one undelivered.
        if let Some(given) = given.filter(|given| *given != name) {
            let remedy = format!("stop its programs, remove its folder and set {NODE_VARIABLE} for all of them");
            return Err(failure(format_args!("the bus was made as `{name}`, not `{given}` ({remedy})"), folder.path()));
        }
        let node = Node { id: file.node_id.load(Relaxed).max(1), name };
        let mut control = Self { mapping, lifeline, token: 0, node };
        control.reap_all();
        control.token = control.join(folder)?;
        Ok(control)
    }

    fn join(&self, folder: &Folder) -> Result<u32, Error> {
        // Locking the byte of a client that is still listed would make it look alive.
        for (slot, client) in self.file().clients.iter().enumerate().filter(|(_, client)| client.token() == 0) {
            if self.lifeline.try_lock(slot).map_err(|errno| folder.failure(errno, FILE))? {
                self.strike_off(client, client.token());
                let generation = client.generation.fetch_add(1, SeqCst) % 0xf_ffff + 1;
                let token = generation << 12 | (slot as u32) << 2;
                self.file().clients_used.fetch_max(slot as u32 + 1, SeqCst);
                client.waking.store(0, SeqCst);
                client.token.store(token, SeqCst);
                return Ok(token);
            }
        }
        Err(failure(
            "a bus can be open 1024 times at once (MAX_CLIENTS); clone one `Bus` in each process",
            folder.path(),
        ))
    }

    #[inline]
    pub fn file(&self) -> &ControlFile {
        self.mapping.head()
    }

    /// The process that opened the bus.
    pub fn process(&self) -> Process {
        self.lifeline.process
    }

    pub fn client(&self, token: u32) -> &Client {
        &self.file().clients[slot_of(token)]
    }

    pub fn clients(&self) -> impl Iterator<Item = &Client> {
        self.file().clients.iter().take(self.file().clients_used.load(SeqCst) as usize)
    }

    /// Whether a wake-up may be stuck in a process that has been stopped.
    pub fn is_anyone_waking(&self) -> bool {
        self.clients().any(|client| client.token() != 0 && client.waking.load(SeqCst) != 0)
    }

    /// The number of the lock for a topic's name. Some names share one.
    pub fn name_lock(name: &str) -> usize {
        hash_name(&[name.as_bytes()]) as usize % NAME_LOCKS
    }

    /// Whether the client with this token, or a seat's owner, has not been found dead.
    #[inline]
    pub fn is_listed(&self, token: u32) -> bool {
        let token = token & !Seat::ROLE;
        token != 0 && self.client(token).token() == token
    }

    /// Asks the kernel whether a client lives, and strikes it off if not.
    pub fn is_alive(&self, token: u32) -> bool {
        let (client, is_listed) = (self.client(token), token & Seat::ROLE == 0 && self.is_listed(token));
        let is_alive = is_listed && (token == self.token || self.lifeline.is_locked(slot_of(token)));
        if !is_alive {
            self.strike_off(client, token);
        }
        is_alive
    }

    fn strike_off(&self, client: &Client, token: u32) {
        if token != 0 && client.token.compare_exchange(token, token | STRUCK, SeqCst, SeqCst).is_ok() {
            self.file().deaths.fetch_add(1, SeqCst);
            let _ = client.token.compare_exchange(token | STRUCK, 0, SeqCst, SeqCst);
            self.clients().for_each(Client::ring);
        }
    }

    pub fn reap_all(&self) {
        for client in self.clients() {
            self.is_alive(client.token());
        }
        self.reap_links();
    }

    /// Takes the links that have been frozen for longer than their lease off the bus.
    pub fn reap_links(&self) {
        self.file().leases.lapse_overdue(crate::platform::now(), || {
            self.file().deaths.fetch_add(1, SeqCst);
            self.clients().for_each(Client::ring);
        });
    }

    /// Looks for dead clients, unless another has done so within `period` milliseconds.
    pub fn reap_in_turn(&self, now: u32, period: u32) {
        if now.wrapping_sub(self.file().probed_at.load(Relaxed)) >= period {
            self.reap_all();
            self.file().probed_at.store(now, Relaxed);
        }
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        if self.process().is_current() {
            let _ = self.client(self.token).token.compare_exchange(self.token, 0, SeqCst, SeqCst);
        }
    }
}
