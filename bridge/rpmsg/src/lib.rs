//! RPMsg between two cores that share memory, in the format of Linux, OpenAMP and rpmsg-lite.
//!
//! One core is the [`Host`], which owns the rings and buffers, as Linux does. The other is the [`Remote`].
//! Both are a [`Transport`], on which an [`Endpoint`] finds its peer by name. Nothing here waits: call
//! again when the doorbell has rung. All that the other core writes is range-checked.
//!
//! ```
//! use core::sync::atomic::AtomicU32;
//! use orbus_rpmsg::{Endpoint, Host, MAX_PAYLOAD, Remote, Setup, Window, memory_for};
//!
//! // Between two images this is `Window::from_raw`, on RAM that neither linker uses.
//! static SHARED: [AtomicU32; memory_for(4) / 4] = [const { AtomicU32::new(0) }; memory_for(4) / 4];
//! let shared = Window::new(&SHARED);
//! let interrupt_other_core = |_notify_id: u32| {};
//! let mut buffer = [0; MAX_PAYLOAD];
//!
//! let mut host = Host::new(shared, 4, interrupt_other_core)?;
//! let mut client = Endpoint::seek("echo", 1024);
//!
//! let mut remote = Remote::new(Setup::Table(shared), shared, shared, interrupt_other_core);
//! let mut service = Endpoint::offer("echo", 30);
//! service.poll(&mut remote)?;
//!
//! client.poll(&mut host)?;
//! assert_eq!(client.receive(&mut host, &mut buffer)?, None); // That was the announcement.
//! client.send(&mut host, b"ping")?;
//! assert_eq!(service.receive(&mut remote, &mut buffer)?, Some(&b"ping"[..]));
//! service.send(&mut remote, b"pong")?;
//! assert_eq!(client.receive(&mut host, &mut buffer)?, Some(&b"pong"[..]));
//! # Ok::<(), orbus_rpmsg::Error>(())
//! ```
#![no_std]

mod endpoint;
mod hooks;
mod host;
mod memory;
mod message;
mod remote;
mod ring;
mod table;
mod transport;

pub use endpoint::Endpoint;
pub use hooks::Hooks;
pub use host::{Host, memory_for};
pub use memory::Window;
pub use message::{Announcement, MAX_PAYLOAD, Message, NAME_SERVICE};
pub use remote::Remote;
pub use ring::RingLayout;
pub use table::{ResourceTable, Setup};
pub use transport::{Error, Transport};
