//! Checks the bus against a plain model.
