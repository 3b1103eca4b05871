//! Links under restarts, noise and overload, in seeded simulation.

mod clocks;
mod noise;
mod overload;
mod polled;
mod restarts;
mod rig;
mod routes;
mod rpmsg;
mod trees;
