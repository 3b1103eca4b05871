//! Whole sessions between real links, with forged messages.
#![no_main]

use orbus_fuzz::session::{Scenario, run};

libfuzzer_sys::fuzz_target!(|scenario: Scenario| {
    run(scenario);
});
