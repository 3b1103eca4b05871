//! Holds one request at a time for an instance's owner, and then its reply.
//!
//! It changes only under the block's writer lock, and its phase is written last.

use crate::handle::{Handle, seat_with_epoch};
use crate::platform::{Block, Extra, Platform};
use crate::sync::{AtomicU32, AtomicWord, Ordering, Shared, SharedTime, WORD, load_bytes, store_bytes};
use crate::{Error, MAX_PAYLOAD, Payload, Refusal, Request, RequestKind, Ticket};

const FREE: u32 = 0;
const POSTED: u32 = 1;
const RUNNING: u32 = 2;
const ANSWERED: u32 = 3;

/// The request that an instance is handling.
#[derive(Default)]
#[repr(C)]
pub struct Mailbox {
    phase: AtomicU32,
    ticket: Shared,
    /// The epoch of the handle that asked.
    caller: Shared,
    link: Shared,
    /// The request's kind, and then 0 or the refusal.
    code: Shared,
    len: Shared,
    deadline: SharedTime,
    payload: [[AtomicWord; MAX_PAYLOAD / WORD / 2]; 2],
}

impl Mailbox {
    fn phase(&self) -> u32 {
        self.phase.load(Ordering::Acquire)
    }

    fn fill(&self, phase: u32, code: u32, payload: &[u8]) {
        self.code.set(code);
        self.len.set(payload.len() as u32);
        store_bytes(self.payload.as_flattened(), payload);
        self.phase.store(phase, Ordering::Release);
    }

    fn payload(&self) -> Payload {
        let mut payload = Payload::new();
        let _ = payload.resize((self.len.get() as usize).min(MAX_PAYLOAD), 0);
        load_bytes(self.payload.as_flattened(), &mut payload);
        payload
    }

    fn holds(&self, ticket: Ticket, phase: u32) -> bool {
        self.phase() == phase && self.ticket.get() == ticket.number
    }
}

impl<P: Platform> Handle<P> {
    /// Runs `change` under the lock if `applies` holds before and after taking it, and tells everyone.
    fn change_mailbox<R>(
        &self,
        applies: impl Fn(&Mailbox) -> bool,
        change: impl FnOnce(&Mailbox) -> R,
    ) -> Result<Option<R>, Error> {
        let Some(mailbox) = self.block.mailbox().filter(|mailbox| applies(mailbox)) else { return Ok(None) };
        let changed = self.locked(|| applies(mailbox).then(|| change(mailbox)))?;
        self.touch();
        Ok(changed)
    }

    /// Posts a request, or says until when another one may keep the mailbox.
    pub(crate) fn post(&self, request: &Request, deadline: u64) -> Result<Result<Ticket, u64>, Error> {
        self.platform.reserve(&self.block, Extra::Mailbox)?;
        let (now, epoch) = (self.platform.now(), self.seat().epoch.get());
        let is_free = |mailbox: &Mailbox| {
            let caller = mailbox.caller.get();
            let is_abandoned = caller == epoch || seat_with_epoch(&self.block, caller).is_none();
            mailbox.phase() == FREE || now >= mailbox.deadline.get() || is_abandoned
        };
        let ticket = self.change_mailbox(is_free, |mailbox| {
            let number = mailbox.ticket.get().wrapping_add(1);
            mailbox.phase.store(FREE, Ordering::Release);
            mailbox.ticket.set(number);
            mailbox.caller.set(epoch);
            mailbox.link.set(self.via.link.into());
            mailbox.deadline.set(deadline);
            mailbox.fill(POSTED, request.kind.code(), &request.payload);
            Ticket { number, deadline }
        })?;
        Ok(ticket.ok_or_else(|| self.block.mailbox().map_or(deadline, |mailbox| mailbox.deadline.get())))
    }

    /// The reply, if it has come. It stays in the mailbox until `withdraw`.
    pub(crate) fn reply_to(&self, ticket: Ticket) -> Option<Result<Payload, Refusal>> {
        let mailbox = self.block.mailbox().filter(|mailbox| mailbox.holds(ticket, ANSWERED))?;
        let reply = Refusal::from_code(mailbox.code.get()).map_or_else(|| Ok(mailbox.payload()), Err);
        crate::sync::fence(Ordering::Acquire);
        mailbox.holds(ticket, ANSWERED).then_some(reply)
    }

    pub(crate) fn withdraw(&self, ticket: Ticket) {
        let is_ours = |mailbox: &Mailbox| mailbox.phase() != FREE && mailbox.ticket.get() == ticket.number;
        // If the lock is stuck, the deadline frees the mailbox.
        let _ = self.change_mailbox(is_ours, |mailbox| mailbox.phase.store(FREE, Ordering::Release));
    }

    /// Takes the posted request, so that nobody else runs it.
    pub(crate) fn take_request(&self) -> Result<Option<Ticket>, Error> {
        let is_for_us = |mailbox: &Mailbox| {
            let came_from_our_link = self.via.link != 0 && mailbox.link.get() == u32::from(self.via.link);
            mailbox.phase() == POSTED && !came_from_our_link && self.platform.now() < mailbox.deadline.get()
        };
        self.change_mailbox(is_for_us, |mailbox| {
            mailbox.phase.store(RUNNING, Ordering::Release);
            Ticket { number: mailbox.ticket.get(), deadline: mailbox.deadline.get() }
        })
    }

    /// The request that was taken, unless its caller has given up.
    pub(crate) fn running(&self, ticket: Ticket) -> Option<Request> {
        let mailbox = self.block.mailbox().filter(|mailbox| mailbox.holds(ticket, RUNNING))?;
        let request = Request { kind: RequestKind::from_code(mailbox.code.get()), payload: mailbox.payload() };
        crate::sync::fence(Ordering::Acquire);
        mailbox.holds(ticket, RUNNING).then_some(request)
    }

    pub(crate) fn answer(&self, ticket: Ticket, reply: Result<&[u8], Refusal>) -> Result<(), Error> {
        if reply.is_ok_and(|payload| payload.len() > MAX_PAYLOAD) {
            return Err(Error::full(self.topic(), crate::Capacity::Payload));
        }
        let code = reply.err().map_or(0, |refusal| refusal as u32);
        let fill = |mailbox: &Mailbox| mailbox.fill(ANSWERED, code, reply.unwrap_or_default());
        self.change_mailbox(|mailbox| mailbox.holds(ticket, RUNNING), fill).map(drop)
    }
}
