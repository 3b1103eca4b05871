//! Runs the tests as 32-bit ARM code, which shows faults of word size and layout.

use crate::shell::{Result, Run, cargo, install_packages, install_targets};

const TARGET: &str = "armv7-unknown-linux-gnueabihf";
const PACKAGES: [&str; 4] = ["orbus-host", "orbus-cli", "orbus-ulog", "orbus-tests"];
/// All but `link`, which simulates MCUs, and of whose tests some take minutes each when emulated.
const SUITES: [&str; 5] = ["cli", "linux", "reader", "conformance", "model"];

/// What cannot work under the qemu-user of Debian 12, by its reason.
const EXCLUDED: &[(&str, &[&str])] = &[
    (
        "qemu-user refuses seccomp filters",
        &["fast_path::a_publish_makes_a_system_call_only_for_a_subscriber_that_sleeps_and_is_due"],
    ),
    (
        "qemu-user aborts when the forked child of a threaded program starts a thread",
        &["fork::a_child_is_told_to_open_the_bus_again_and_can"],
    ),
    (
        "1024 emulated threads do not start in time unless the machine is idle",
        &["limits::one_client_too_many_is_told_and_a_dead_ones_place_is_free"],
    ),
    (
        "qemu-user lacks the ioctl TCGETS2, so no serial port or pty can be set up",
        &[
            "demo::it_tells_its_story_and_leaves_nothing_behind",
            "demo::it_tidies_up_when_it_is_interrupted",
            "demo::its_processes_end_even_if_it_is_killed",
            "diagnoses::a_link_that_is_up_shows_its_peer_and_figures_until_its_bridge_is_frozen",
            "diagnoses::a_topic_that_differs_is_refused_alone_with_its_field",
            "diagnoses::each_way_of_not_working_has_its_own_diagnosis",
            "imu::a_board_with_an_lsm6dso_gives_the_same_motion_at_that_chips_rates",
            "imu::a_log_is_played_in_a_loop_and_read_back_within_the_chips_step",
            "imu::one_listener_gets_1_khz_of_both_sensors_while_another_gets_its_own_50_hz",
            "imu::the_chip_is_powered_only_while_someone_subscribes_at_the_rate_asked_for",
            "input::bad_input_fails_with_its_cause",
            "nodes::a_board_never_gets_the_instance_of_an_absent_namesake",
            "overload::commands_and_requests_get_through_within_100_ms",
            "ports::a_bridge_that_was_waiting_for_a_port_takes_it_when_its_holder_ends",
            "ports::a_log_that_nobody_reads_does_not_stall_a_link",
            "ports::a_missing_device_is_awaited_without_spinning_and_reopened_by_its_path",
            "ports::a_port_that_another_bridge_holds_is_refused_and_left_alone",
            "ports::a_program_runs_a_link_of_its_own",
            "ports::a_tcp_link_repairs_damage_and_connects_again",
            "ports::text_between_frames_is_logged_escaped_and_costs_no_sample",
            "restarts::a_frozen_board_stalls_no_other_link_and_comes_back",
            "restarts::a_signal_ends_a_bridge_and_a_board_in_good_order",
            "restarts::data_is_back_within_a_second_of_each_kill",
            "restarts::two_boards_with_one_name_are_never_swapped",
            "topics::a_topic_published_on_linux_reaches_the_board",
            "topics::rules_limit_each_direction",
            "topics::the_boards_own_topic_is_listed_and_printed_from_its_schema",
            "topics::what_is_addressed_to_one_board_reaches_it_alone",
        ],
    ),
];

/// Arguments go to `cargo test` in place of the usual suites, as in `--test link`.
pub fn run(arguments: &[String]) -> Result {
    install_packages(&["qemu-user", "gcc-arm-linux-gnueabihf", "libc6-dev-armhf-cross"])?;
    install_targets(&[TARGET])?;
    let mut test = cargo(&["test", "--no-fail-fast", "--target", TARGET]);
    test.args(PACKAGES.map(|package| format!("--package={package}"))).args(arguments);
    if arguments.is_empty() {
        test.args(["--lib", "--bins", "--example=attitude"]).args(SUITES.map(|suite| format!("--test={suite}")));
    }
    // Emulation leaves the tests of real time no processor to spare.
    test.args(["--", "--test-threads=1"]);
    for (reason, names) in EXCLUDED {
        eprintln!("Excluded, as {reason}:\n  {}", names.join("\n  "));
        test.args(names.iter().map(|name| format!("--skip={name}")));
    }
    test.env("CARGO_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABIHF_LINKER", "arm-linux-gnueabihf-gcc")
        .env("CARGO_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABIHF_RUNNER", "qemu-arm")
        .env("ORBUS_TEST_RUNNER", "qemu-arm")
        .env("QEMU_LD_PREFIX", "/usr/arm-linux-gnueabihf")
        .run()
}
