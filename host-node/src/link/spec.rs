//! Where a link leads, as users write it.

use super::rpmsg::MAX_NAME;
use orbus_core::link::is_node_name;
use orbus_protocol::RPMSG_CHANNEL;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;

/// The baud rate of a serial link that states none.
pub const DEFAULT_BAUD: u32 = 921_600;

/// Why a link or a pattern cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum SyntaxError {
    #[error("a link is [PEER=]serial:PATH[@BAUD], [PEER=]rpmsg:[NAME], [PEER=]tcp:HOST:PORT or [PEER=]unix:PATH")]
    Form,
    #[error("{0:?} is not a node name: use up to 24 letters, digits, `_` and `-`")]
    Peer(String),
    #[error("{0:?} is not a baud rate: give a whole number of 50 or more, such as 921600")]
    Baud(String),
    #[error("{0:?} is not an RPMsg channel: give the name that the firmware announces, of up to 31 bytes, or none")]
    Channel(String),
    #[error("{0:?} is not a TCP port: give a number from 1 to 65535")]
    Port(String),
    #[error("a pattern is [in:|out:][NODE/]TOPIC, of letters, digits, `_`, `-` and the wildcards `*` and `?`")]
    Pattern,
}

/// What a link opens. It only ever connects, and never listens.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// A serial port and its baud rate.
    Serial(PathBuf, u32),
    /// The name of an RPMsg channel that another core announces.
    Rpmsg(String),
    /// A host and its TCP port.
    Tcp(String, u16),
    /// A Unix stream socket.
    Unix(PathBuf),
}

/// A link: `[PEER=]serial:PATH[@BAUD]`, `[PEER=]rpmsg:[NAME]`, `[PEER=]tcp:HOST:PORT` or `[PEER=]unix:PATH`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spec {
    /// The name to give the peer instead of its own.
    pub peer: Option<String>,
    /// What to open.
    pub address: Address,
}

impl FromStr for Address {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let filled = |part: &str| if part.is_empty() { Err(SyntaxError::Form) } else { Ok(part.to_owned()) };
        match text.split_once(':').ok_or(SyntaxError::Form)? {
            ("serial", rest) => match rest.rsplit_once('@').filter(|(_, baud)| !baud.contains('/')) {
                Some((path, baud)) => {
                    let rate = baud.parse().ok().filter(|rate| *rate >= 50);
                    Ok(Self::Serial(filled(path)?.into(), rate.ok_or_else(|| SyntaxError::Baud(baud.into()))?))
                }
                None => Ok(Self::Serial(filled(rest)?.into(), DEFAULT_BAUD)),
            },
            ("rpmsg", "") => Ok(Self::Rpmsg(RPMSG_CHANNEL.into())),
            ("rpmsg", name) if name.len() > MAX_NAME || name.contains('/') => Err(SyntaxError::Channel(name.into())),
            ("rpmsg", name) => Ok(Self::Rpmsg(name.into())),
            ("tcp", rest) => {
                let (host, port) = rest.rsplit_once(':').ok_or(SyntaxError::Form)?;
                let number = port.parse().ok().filter(|number| *number > 0);
                let host = filled(host.trim_start_matches('[').trim_end_matches(']'))?;
                Ok(Self::Tcp(host, number.ok_or_else(|| SyntaxError::Port(port.into()))?))
            }
            ("unix", path) => Ok(Self::Unix(filled(path)?.into())),
            _ => Err(SyntaxError::Form),
        }
    }
}

impl FromStr for Spec {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        // A path may hold `=` too.
        match text.split_once('=').filter(|(peer, _)| !peer.contains(':')) {
            Some((peer, _)) if !is_node_name(peer) => Err(SyntaxError::Peer(peer.into())),
            Some((peer, address)) => Ok(Self { peer: Some(peer.into()), address: address.parse()? }),
            None => Ok(Self { peer: None, address: text.parse()? }),
        }
    }
}

impl Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Serial(path, DEFAULT_BAUD) => write!(out, "serial:{}", path.display()),
            Self::Serial(path, baud) => write!(out, "serial:{}@{baud}", path.display()),
            Self::Rpmsg(name) if name == RPMSG_CHANNEL => out.write_str("rpmsg:"),
            Self::Rpmsg(name) => write!(out, "rpmsg:{name}"),
            Self::Tcp(host, port) if host.contains(':') => write!(out, "tcp:[{host}]:{port}"),
            Self::Tcp(host, port) => write!(out, "tcp:{host}:{port}"),
            Self::Unix(path) => write!(out, "unix:{}", path.display()),
        }
    }
}

impl Display for Spec {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.peer {
            Some(peer) => write!(out, "{peer}={}", self.address),
            None => self.address.fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read_and_written_back() {
        let serial = |path: &str, baud| Address::Serial(path.into(), baud);
        for (text, peer, address) in [
            ("serial:/dev/ttyUSB0", None, serial("/dev/ttyUSB0", 921_600)),
            ("left=serial:/dev/ttyS1@57600", Some("left"), serial("/dev/ttyS1", 57_600)),
            ("serial:/run/a=b@c/pci-0:1", None, serial("/run/a=b@c/pci-0:1", 921_600)),
            ("rpmsg:", None, Address::Rpmsg("orbus".into())),
            ("m7=rpmsg:rpmsg-raw", Some("m7"), Address::Rpmsg("rpmsg-raw".into())),
            ("tcp:localhost:5760", None, Address::Tcp("localhost".into(), 5760)),
            ("m4=tcp:[::1]:1", Some("m4"), Address::Tcp("::1".into(), 1)),
            ("unix:qemu.sock", None, Address::Unix("qemu.sock".into())),
        ] {
            let spec = Spec { peer: peer.map(String::from), address };
            assert_eq!(spec.to_string(), text);
            assert_eq!(text.parse(), Ok(spec));
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, error) in [
            ("/dev/ttyUSB0", SyntaxError::Form),
            ("serial:", SyntaxError::Form),
            ("udp:host:1", SyntaxError::Form),
            ("tcp:5760", SyntaxError::Form),
            ("rpmsg:/dev/rpmsg0", SyntaxError::Channel("/dev/rpmsg0".into())),
            ("tcp:host:0", SyntaxError::Port("0".into())),
            ("serial:/dev/ttyS0@fast", SyntaxError::Baud("fast".into())),
            ("serial:/dev/ttyS0@0", SyntaxError::Baud("0".into())),
            ("a/b=unix:x", SyntaxError::Peer("a/b".into())),
        ] {
            assert_eq!(text.parse::<Spec>(), Err(error), "{text}");
        }
    }
}
