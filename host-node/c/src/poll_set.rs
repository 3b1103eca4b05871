//! The handles among the descriptors of one `poll`.

use crate::descriptors;
use crate::listeners::Listeners;
use libc::{c_short, pollfd};
use orbus_host::Source;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

struct Polled {
    index: usize,
    asked: pollfd,
    identity: Arc<Listeners>,
}

impl Polled {
    fn events(&self, listener: Option<&Waker>) -> c_short {
        let pollfd { fd, events, .. } = self.asked;
        descriptors::with_same(fd, &self.identity, |endpoint| Ok(endpoint.poll(events, listener)))
            .unwrap_or(libc::POLLNVAL)
    }
}

pub struct PollSet {
    handles: Vec<Polled>,
    listener: Option<Waker>,
}

impl PollSet {
    /// Also gives what is left for the kernel: the same list, with the handles struck out.
    pub fn split(fds: &[pollfd]) -> (Self, Vec<pollfd>) {
        let (mut handles, mut others) = (Vec::new(), Vec::with_capacity(fds.len() + 1));
        for (index, &asked) in fds.iter().enumerate() {
            let identity = descriptors::identify(asked.fd);
            others.push(pollfd { fd: if identity.is_some() { -1 } else { asked.fd }, revents: 0, ..asked });
            handles.extend(identity.map(|identity| Polled { index, asked, identity }));
        }
        (Self { handles, listener: None }, others)
    }

    /// Sets the handles' `revents` and takes the others' from the kernel's list. Returns how many have any.
    pub fn report(&self, others: &[pollfd], fds: &mut [pollfd]) -> usize {
        fds.iter_mut().zip(others).for_each(|(fd, other)| fd.revents = other.revents);
        self.handles.iter().for_each(|handle| fds[handle.index].revents = handle.events(None));
        fds.iter().filter(|fd| fd.revents != 0).count()
    }
}

impl Source for PollSet {
    fn poll_ready(&mut self, context: &mut Context) -> Poll<()> {
        let listener = self.listener.insert(context.waker().clone());
        if self.handles.iter().any(|handle| handle.events(Some(listener)) != 0) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }
}

impl Drop for PollSet {
    fn drop(&mut self) {
        if let Some(listener) = &self.listener {
            self.handles.iter().for_each(|handle| handle.identity.remove(listener));
        }
    }
}
