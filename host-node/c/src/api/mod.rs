//! The functions that `uORB.h` declares, and documents.
//!
//! Each trusts its pointers to be null or valid, as the header describes them, and nothing else.

mod boundary;
mod control;
mod event_loop;
mod handles;
mod poll;
mod samples;
mod text;
