//! One end of a cable: its link, and the frames on their way to it.

use super::Tally;
use super::forge::{self, Forgery, TAGS};
use super::heap::Heap;
use arbitrary::Arbitrary;
use orbus_bridge::{Config, Link, LinkState, Resources};
use orbus_mcu::{Bus, Mcu};
use orbus_protocol::body::{HEADER_LEN, Header, Messages, NUMBERS};
use orbus_protocol::message::Message;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};

/// What happens to the next frames.
#[derive(Arbitrary, Debug)]
pub enum Fault<'a> {
    Lose(u8),
    Repeat,
    Header([u8; HEADER_LEN]),
    /// The next message of the forgery's kind is edited.
    Edit(Forgery<'a>),
    /// The next frame with a message of this tag is lost.
    LoseTag(u8),
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

pub struct End<'a> {
    link: Link<Mcu, Heap>,
    bus: Bus,
    woken: Arc<Woken>,
    wakes_at: u64,
    faults: Vec<Fault<'a>>,
    /// The last header that came, and the last message of each tag, which forgeries start from.
    header: Header,
    models: [Vec<u8>; TAGS],
    /// With the true time of their arrival.
    pub inbox: VecDeque<(u64, Vec<u8>)>,
}

impl<'a> End<'a> {
    pub fn new(bus: Bus, config: Config) -> Self {
        Self {
            link: Link::new(&bus, config, Heap).unwrap(),
            bus,
            woken: Arc::new(Woken(true.into())),
            wakes_at: 0,
            faults: Vec::new(),
            header: Header { is_numbered: false, number: 0, ticks: 0 },
            models: Default::default(),
            inbox: VecDeque::new(),
        }
    }

    pub fn restart(&mut self) {
        self.link.restart(self.bus.now());
        self.wakes_at = 0;
    }

    pub fn arm(&mut self, fault: Fault<'a>) {
        self.faults.push(fault);
    }

    /// How many microseconds it wants to sleep.
    pub fn sleep(&self) -> u64 {
        if self.woken.0.load(Relaxed) { 0 } else { self.wakes_at.saturating_sub(self.bus.now()) }
    }

    /// Returns the next frame to send, or else goes to sleep.
    pub fn poll(&mut self) -> Option<Vec<u8>> {
        let (mut body, now) = ([0; Heap::MAX_BODY as usize], self.bus.now());
        let Some(len) = self.link.poll_transmit(&mut body, now) else {
            self.woken.0.store(false, Relaxed);
            let waker = Waker::from(self.woken.clone());
            self.wakes_at = self.link.prepare_to_wait(true, &mut Context::from_waker(&waker), now);
            return None;
        };
        Some(body[..len].into())
    }

    /// Takes a frame that the peer has sent, and lets the first fault that fits strike it.
    pub fn receive(&mut self, mut body: Vec<u8>, tally: &mut Tally) {
        let (header, messages) = Header::split(&body).expect("a link has sent no header");
        let messages: Vec<_> = messages.map(|message| message.expect("a link has sent nonsense")).collect();
        self.header = header;
        messages.iter().for_each(|message| self.models[forge::tag_of(message)] = forge::encode(message));

        let place_of = |tag| messages.iter().position(|message| forge::tag_of(message) == tag);
        let fits = |fault: &mut Fault| match fault {
            Fault::Edit(forgery) => place_of(forgery.tag()).is_some(),
            Fault::LoseTag(tag) => place_of(usize::from(*tag) % TAGS).is_some(),
            _ => true,
        };
        let fault = self.faults.extract_if(.., fits).next();
        match fault {
            None => {}
            Some(Fault::Lose(more @ 1..)) => return self.faults.insert(0, Fault::Lose(more - 1)),
            Some(Fault::Lose(0) | Fault::LoseTag(_)) => return,
            Some(Fault::Repeat) => self.deliver(&body, tally),
            Some(Fault::Header(bytes)) => body[..HEADER_LEN].copy_from_slice(&bytes),
            Some(Fault::Edit(forgery)) => {
                let write = |(place, message)| match place_of(forgery.tag()) == Some(place) {
                    true => forgery.apply(message),
                    false => forge::encode(message),
                };
                body = header.to_bytes().into_iter().chain(messages.iter().enumerate().flat_map(write)).collect();
            }
        }
        self.deliver(&body, tally);
    }

    /// Adds frames that take no number, so that the peer's next frame still fits.
    pub fn inject(&mut self, forgery: &Forgery, part_len: Option<u8>, tally: &mut Tally) {
        let model = Messages(&self.models[forgery.tag()]).flatten().next().unwrap_or(Message::Poll);
        let forged = forgery.apply(&model);
        let number = (self.header.number + u8::from(self.header.is_numbered)) % NUMBERS;
        let header = Header { is_numbered: false, number, ..self.header }.to_bytes();
        let messages = part_len.map(|len| forge::split(&forged, len.max(1).into()).collect());
        for message in messages.unwrap_or(vec![forged]) {
            self.deliver(&[&header, &message[..]].concat(), tally);
        }
    }

    fn is_up(&self) -> bool {
        self.link.state(self.bus.now()) == LinkState::Up
    }

    fn deliver(&mut self, body: &[u8], tally: &mut Tally) {
        if self.is_up() {
            Messages(&body[HEADER_LEN..]).flatten().for_each(|message| tally.messages[forge::tag_of(&message)] += 1);
        }
        self.link.handle_frame(body, self.bus.now());
        self.wakes_at = 0;
    }

    /// Reads all that `orbus links` would show.
    pub fn inspect(&mut self) {
        std::hint::black_box(self.link.status(self.bus.now()).problem.map(|problem| problem.to_string()));
        self.link.for_each_refused(|refused| drop(std::hint::black_box(format!("{refused:?}"))));
    }
}
