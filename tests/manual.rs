//! Keeps the examples of the README and the manual compiling.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../docs/links.md")]
mod links {}

#[cfg(doctest)]
#[doc = include_str!("../docs/firmware.md")]
mod firmware {}

#[cfg(doctest)]
#[doc = include_str!("../docs/modules.md")]
mod modules {}
