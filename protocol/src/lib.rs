//! The bytes that orbus nodes exchange: messages, sample packing and framing.
