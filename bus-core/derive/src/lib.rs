//! The Message and Field derives of orbus.
