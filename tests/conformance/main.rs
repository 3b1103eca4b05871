//! One suite of what users rely on, run on every kind of bus.
