//! The state machine of one orbus link.
#![no_std]
