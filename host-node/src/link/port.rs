//! Opens what a link runs over.
#![allow(unsafe_code)]

use super::rpmsg::{Channel, RpmsgError};
use super::stream::{Kind, Stream};
use super::{Address, Carrier};
use rustix::fs::{FlockOperation, flock};
use rustix::net::sockopt::set_tcp_user_timeout;
use rustix::termios::{QueueSelector, tcflush};
use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::net::{TcpStream, UnixStream};
use tokio_serial::{SerialPortBuilderExt, SerialStream};

/// For connecting and for sending. The kernel would try a host that is off for minutes, ever less often.
const TCP_TIMEOUT: Duration = Duration::from_secs(2);

/// Why a link has no open port.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum PortError {
    #[error("the port is in use by another bridge or program: stop that one first")]
    Busy,
    #[error("this is not a serial port: give a device such as /dev/ttyUSB0, or use unix:PATH for a socket")]
    NotSerial,
    #[error("it does not exist: waiting for it to appear")]
    Missing,
    #[error("permission denied: join the group that owns it, which is often `dialout`")]
    Denied,
    #[error("it has been closed or unplugged: waiting for it to return")]
    Closed,
    #[error(transparent)]
    Rpmsg(#[from] RpmsgError),
    #[error("it cannot be opened: {0}")]
    Other(io::Error),
}

impl From<io::Error> for PortError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::Missing,
            ErrorKind::PermissionDenied => Self::Denied,
            _ => Self::Other(error),
        }
    }
}

pub enum Port {
    Bytes(Stream),
    Rpmsg(Channel),
    Carried(Box<dyn Carrier>),
}

/// Has the runtime watch a descriptor.
pub fn register(file: OwnedFd, interest: Interest) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: an `OwnedFd` keeps its one descriptor open for as long as it lives.
    Ok(unsafe { AsyncFd::register_with_interest(file, interest) }?)
}

fn descriptor(port: &SerialStream) -> BorrowedFd<'_> {
    // SAFETY: the port owns this descriptor, and is borrowed for as long as the result. It lacks only `AsFd`.
    unsafe { BorrowedFd::borrow_raw(port.as_raw_fd()) }
}

fn open_serial(path: &Path, baud: u32) -> Result<OwnedFd, PortError> {
    if !path.metadata()?.file_type().is_char_device() {
        return Err(PortError::NotSerial);
    }
    // The exclusive mode would not stop root, and on a pty it outlives a bridge that is killed.
    // This mode takes a shared lock before it changes any setting, so it leaves a held port as it is.
    let opened = tokio_serial::new(path.to_string_lossy(), baud).exclusive(false).open_native_async();
    let port = opened.map_err(|error| match error.kind {
        tokio_serial::ErrorKind::NoDevice => PortError::Busy,
        // This is how it passes on ENOTTY.
        _ if error.description == "Not a typewriter" => PortError::NotSerial,
        _ => io::Error::from(error).into(),
    })?;
    flock(descriptor(&port), FlockOperation::NonBlockingLockExclusive).or(Err(PortError::Busy))?;
    // What is waiting was meant for an earlier bridge.
    let _ = tcflush(descriptor(&port), QueueSelector::IFlush);
    Ok(descriptor(&port).try_clone_to_owned()?)
}

impl Port {
    pub async fn open(address: &Address) -> Result<Self, PortError> {
        let (kind, file) = match address {
            Address::Rpmsg(name) => return Channel::open(name).map(Self::Rpmsg),
            Address::Serial(path, baud) => (Kind::Serial, open_serial(path, *baud)?),
            Address::Unix(path) => (Kind::Socket, UnixStream::connect(path).await?.into_std()?.into()),
            Address::Tcp(host, port) => {
                let connected = tokio::time::timeout(TCP_TIMEOUT, TcpStream::connect((host.as_str(), *port))).await;
                let stream = connected.map_err(io::Error::from)??;
                stream.set_nodelay(true)?;
                set_tcp_user_timeout(&stream, TCP_TIMEOUT.as_millis() as u32).map_err(io::Error::from)?;
                (Kind::Socket, stream.into_std()?.into())
            }
        };
        Ok(Self::Bytes(Stream::new(kind, file)?))
    }

    /// Whether each read and write is a whole frame's body, which needs no framing.
    pub fn carries_messages(&self) -> bool {
        !matches!(self, Self::Bytes(_))
    }

    /// Reads at least one byte. An unplugged adapter gives empty reads for ever, so one counts as the end.
    pub fn poll_read<'a>(&mut self, context: &mut Context, buffer: &'a mut [u8]) -> Poll<Option<Cow<'a, [u8]>>> {
        let read = match self {
            Self::Bytes(stream) => stream.poll_read(context, buffer),
            Self::Rpmsg(channel) => channel.poll_read(context, buffer),
            Self::Carried(carrier) => return carrier.poll_receive(context).map(|frame| frame.map(Cow::Owned)),
        };
        read.map(|read| read.ok().filter(|len| *len > 0).map(|len| buffer[..len].into()))
    }

    /// Writes at least one byte, unless the port has ended.
    pub fn poll_write(&mut self, context: &mut Context, bytes: &[u8]) -> Poll<Option<usize>> {
        let written = match self {
            Self::Bytes(stream) => stream.poll_write(context, bytes),
            Self::Rpmsg(channel) => channel.poll_write(context, bytes),
            Self::Carried(_) => unreachable!("a carrier is given its frames directly"),
        };
        written.map(|written| written.ok().filter(|len| *len > 0))
    }
}
