//! One topic instance as a file in shared memory.

use crate::Error;
use crate::control::Control;
use crate::folder::Folder;
use crate::layout::MAGIC;
use crate::mapping::Mapping;
use orbus_core::link::hash_name;
use orbus_core::platform::{AtomicWord, Block, FaultRecord, Header, Mailbox, Seat, Shape, Word, WriterLock, writer};
use orbus_core::schema::{MAX_SCHEMA, Schema};
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// How many publishers, subscribers and observers an instance can have together.
pub const MAX_HANDLES: usize = 128;
const WORD: usize = size_of::<Word>();

#[repr(C, align(64))]
struct PaddedSeat {
    seat: Seat,
    /// Whether another process has woken the seat's task, which may arm it again before the keeper looks.
    is_signalled: AtomicU32,
}

/// The start of the file. The rings follow, and then the schema.
#[repr(C)]
pub struct SegmentFile {
    magic: AtomicU32,
    depth: AtomicU32,
    retains: AtomicU32,
    schema_len: AtomicU32,
    seats_used: AtomicU32,
    header: Header,
    mailbox: Mailbox,
    fault: FaultRecord,
    seats: [PaddedSeat; MAX_HANDLES],
}

/// What was checked when the file was opened is kept here, where no other process can change it.
struct Mapped {
    mapping: Mapping<SegmentFile>,
    shape: Shape,
    control: Arc<Control>,
    name: Box<str>,
    instance: u8,
    schema: Box<[u8]>,
    name_hash: u32,
}

/// A reference to one mapped topic instance. It holds no descriptor.
#[derive(Clone)]
pub struct Segment(Arc<Mapped>);

/// `left/motor`, instance 0, is the file `left@motor.0`.
pub fn file_name(name: &str, instance: u8) -> String {
    format!("{}.{instance}", name.replace('/', "@"))
}

pub fn parse_file_name(file: &str) -> Option<(String, u8)> {
    let (name, instance) = file.split_once('.')?;
    let (name, instance) = (name.replace('@', "/"), instance.parse().ok()?);
    (orbus_core::link::is_topic_name(&name) && file_name(&name, instance) == file).then_some((name, instance))
}

fn read_layout(mapping: &Mapping<SegmentFile>) -> Option<(Shape, Box<[u8]>)> {
    let (file, words) = (mapping.head(), mapping.words());
    let len = file.schema_len.load(Relaxed) as usize;
    let start = words.len().checked_sub(len.div_ceil(WORD)).filter(|_| len <= MAX_SCHEMA)?;
    let schema: Box<[u8]> = words[start..].iter().flat_map(|word| word.load(Relaxed).to_le_bytes()).take(len).collect();
    let size = Schema::parse(&schema).ok()?.size();
    let shape = Shape { size, depth: file.depth.load(Relaxed), retains: file.retains.load(Relaxed) != 0 };
    let fits = shape.depth.is_power_of_two()
        && shape.depth as usize <= start / size.div_ceil(WORD)
        && shape.words::<Segment>() == start;
    (file.magic.load(SeqCst) == MAGIC && fits).then_some((shape, schema))
}

impl Segment {
    pub(crate) fn open(
        folder: &Folder,
        control: &Arc<Control>,
        fd: OwnedFd,
        name: &str,
        instance: u8,
    ) -> Result<Self, Error> {
        let file = file_name(name, instance);
        let mapping = Mapping::new(fd).map_err(|errno| folder.failure(errno, &file))?;
        let layout = mapping.as_ref().and_then(read_layout);
        let (mapping, (shape, schema)) = mapping.zip(layout).ok_or_else(|| folder.foreign(&file))?;
        let (name_hash, control) = (hash_name(&[file.as_bytes()]), control.clone());
        Ok(Self(Arc::new(Mapped { mapping, shape, control, name: name.into(), instance, schema, name_hash })))
    }

    /// Writes the file of a new block under the name `draft`.
    pub(crate) fn write_draft(folder: &Folder, draft: &str, schema: &[u8], shape: Shape) -> Result<OwnedFd, Error> {
        let fd = folder.create_file(
            draft,
            size_of::<SegmentFile>() + (shape.words::<Segment>() + schema.len().div_ceil(WORD)) * WORD,
        )?;
        let mapping = Mapping::<SegmentFile>::new(&fd).map_err(|errno| folder.failure(errno, draft))?;
        let mapping = mapping.ok_or_else(|| folder.foreign(draft))?;
        for (word, bytes) in mapping.words().iter().skip(shape.words::<Segment>()).zip(schema.chunks(WORD)) {
            word.store(bytes.iter().rev().fold(0, |word, byte| word << 8 | Word::from(*byte)), Relaxed);
        }
        let file = mapping.head();
        file.depth.store(shape.depth, Relaxed);
        file.retains.store(shape.retains.into(), Relaxed);
        file.schema_len.store(schema.len() as u32, Relaxed);
        file.magic.store(MAGIC, SeqCst);
        Ok(fd)
    }

    #[inline]
    fn file(&self) -> &SegmentFile {
        self.0.mapping.head()
    }

    fn used_seats(&self) -> impl Iterator<Item = (u8, &Seat)> {
        let used = self.file().seats_used.load(SeqCst) as usize;
        self.file().seats.iter().take(used).zip(0..).map(|(seat, id)| (id, &seat.seat))
    }

    /// Takes a seat that is free, or whose owner has been found dead.
    pub(crate) fn claim_seat(&self) -> Option<u8> {
        let control = &self.0.control;
        let (_, id) = self.file().seats.iter().zip(0..).find(|(PaddedSeat { seat, .. }, _)| {
            let owner = seat.owner.load(SeqCst);
            !control.is_listed(owner) && seat.owner.compare_exchange(owner, control.token, SeqCst, SeqCst).is_ok()
        })?;
        self.file().seats_used.fetch_max(u32::from(id) + 1, SeqCst);
        Some(id)
    }

    #[inline]
    fn has_lapsed(&self, seat: &Seat) -> bool {
        self.0.control.file().leases.has_lapsed(seat.via().link)
    }

    /// Whether a frozen link has a seat here.
    pub(crate) fn has_lapsed_seats(&self) -> bool {
        self.held_seats().any(|(_, seat)| self.has_lapsed(seat))
    }

    /// Asks the kernel about the owner of each seat, and the clock about the links.
    pub(crate) fn reap(&self) {
        self.0.control.reap_links();
        for (_, seat) in self.used_seats() {
            self.0.control.is_alive(seat.owner.load(SeqCst) & !Seat::ROLE);
        }
    }

    /// Frees the writer lock and the seats of those found dead, and says whether they had any.
    pub(crate) fn sweep(&self) -> bool {
        let (control, holder) = (&self.0.control, writer(self));
        let had_lock =
            holder != 0 && !control.is_listed(holder) && WriterLock::take_over(self, holder, control.token).is_ok();
        let is_freed = |(_, seat): &(u8, &Seat)| {
            let owner = seat.owner.load(SeqCst);
            owner != 0 && !control.is_listed(owner) && seat.owner.compare_exchange(owner, 0, SeqCst, SeqCst).is_ok()
        };
        self.used_seats().filter(is_freed).count() > 0 || had_lock
    }

    /// Raises or lowers a seat's signal, and says whether it was raised.
    pub(crate) fn signal(&self, seat: u8, is_raised: bool) -> bool {
        let signal = &self.file().seats[usize::from(seat) % MAX_HANDLES].is_signalled;
        // The keeper looks at many that are not raised, and loads can overlap where swaps cannot.
        (is_raised || signal.load(SeqCst) != 0) && signal.swap(is_raised.into(), SeqCst) != 0
    }

    /// The bucket of a seat's waiter, which is the same in every process.
    pub(crate) fn bucket(&self, seat: u8) -> usize {
        (self.0.name_hash as usize + usize::from(seat)) % crate::waiters::BUCKETS
    }

    /// Whether anything else in this process refers to it.
    pub(crate) fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Block for Segment {
    type SeatId = u8;

    fn name(&self) -> &str {
        &self.0.name
    }

    fn instance(&self) -> u8 {
        self.0.instance
    }

    fn schema(&self) -> Schema<'_> {
        Schema::parsed_before(&self.0.schema)
    }

    #[inline]
    fn shape(&self) -> Shape {
        self.0.shape
    }

    #[inline]
    fn header(&self) -> &Header {
        &self.file().header
    }

    #[inline]
    fn words(&self) -> &[AtomicWord] {
        self.0.mapping.words()
    }

    #[inline]
    fn seat(&self, id: u8) -> &Seat {
        &self.file().seats[usize::from(id) % MAX_HANDLES].seat
    }

    fn seats(&self) -> impl Iterator<Item = (u8, &Seat)> {
        self.held_seats().filter(|(_, seat)| !self.has_lapsed(seat))
    }

    fn held_seats(&self) -> impl Iterator<Item = (u8, &Seat)> {
        self.used_seats().filter(|(_, seat)| self.0.control.is_listed(seat.owner.load(SeqCst)))
    }

    fn mailbox(&self) -> Option<&Mailbox> {
        Some(&self.file().mailbox)
    }

    fn fault(&self) -> Option<&FaultRecord> {
        Some(&self.file().fault)
    }

    #[inline]
    fn store_bytes(words: &[AtomicWord], bytes: &[u8]) {
        crate::copy::store(words, bytes);
    }

    #[inline]
    fn load_bytes(words: &[AtomicWord], bytes: &mut [u8]) {
        crate::copy::load(words, bytes);
    }
}
