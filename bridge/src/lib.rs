//! The state machine of one orbus link.
