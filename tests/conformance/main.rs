//! One suite of what users rely on, run on every kind of bus.
//!
//! A scenario is a function of a [`rig::Rig`]. It subscribes on the rig's own bus, and publishes on
//! the far side, which is the same bus, another connection, another process or another node.

/// Makes a test of each scenario on each of the named rigs.
macro_rules! on {
    ($rigs:tt: $($scenario:ident),* $(,)?) => {$(on!(@scenario $scenario $rigs);)*};
    (@scenario $scenario:ident [$($rig:ident),*]) => {
        mod $scenario {$(
            #[test]
            fn $rig() {
                super::$scenario(&crate::rig::$rig());
            }
        )*}
    };
}

macro_rules! on_every_rig {
    ($($scenario:ident),* $(,)?) => {
        on!([static_bus, two_connections, two_processes, mcu_to_host, host_to_mcu, mcu_to_mcu_through_host]: $($scenario),*);
    };
}

mod arena;
mod delivery;
mod demand;
mod garbage;
mod instances;
mod intervals;
mod linux;
mod requests;
mod retention;
mod rig;
#[path = "../runner.rs"]
mod runner;
mod schemas;
mod types;
mod uorb;
mod waiting;
