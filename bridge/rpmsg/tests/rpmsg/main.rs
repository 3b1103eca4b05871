//! Each role against literal bytes, against the other, and against garbage.

mod bytes;
mod garbage;
mod pair;
mod rig;
