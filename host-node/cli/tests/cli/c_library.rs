//! C and C++ programs on the installed library. `cargo xtask test-c` runs these, and tells pkg-config where it is.

use crate::process::{PATIENCE, Process, await_that};
use crate::rig::Rig;
use orbus_host::schema::Schema;
use orbus_host::{Message, Topic};
use orbus_msg::c::in_struct;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const C: &str = "cc -std=gnu11 -x c";
const CPP: &str = "c++ -std=c++11 -x c++";
const SHARED: &str = "$(pkg-config --libs orbus)";
const STATIC: &str = "$(pkg-config --variable=libdir orbus)/liborbus.a -pthread -ldl -lm";
const VALGRIND: [&str; 4] = ["--quiet", "--error-exitcode=9", "--leak-check=full", "--fair-sched=yes"];

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

impl Rig {
    /// Makes `./program`.
    fn compile(&self, compiler: &str, sources: &[PathBuf], library: &str) {
        let flags = "-Wall -Wextra -Wshadow -Werror -g -I. $(pkg-config --cflags orbus)";
        let script = format!("{compiler} {flags} \"$@\" -x none {library} -o program");
        assert!(
            Command::new("sh")
                .args(["-c", &script, "sh"])
                .args(sources)
                .current_dir(self.path(""))
                .status()
                .unwrap()
                .success()
        );
    }

    fn compile_own(&self, compiler: &str, source: &str, library: &str) {
        self.compile(compiler, &[in_checkout("host-node/c").join(source)], library);
    }

    fn on_bus(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.path("")).env("ORBUS_BUS", self.bus.folder());
        command
    }

    fn start_program(&self, arguments: &[&str]) -> Process {
        Process::start(self.on_bus(self.path("program"), arguments))
    }
}

fn runs(compiler: &str, source: &str) {
    let rig = Rig::new();
    rig.compile_own(compiler, source, SHARED);
    rig.start_program(&[]).succeeds();
}

/// Runs a test program as it is, and then under valgrind.
fn passes(compiler: &str, source: &str, library: &str) {
    let (rig, other) = Rig::pair();
    rig.compile_own(compiler, source, library);
    rig.start_program(&[]).succeeds();
    let mut valgrind = other.on_bus("valgrind", &VALGRIND);
    assert!(valgrind.arg(rig.path("program")).status().unwrap().success());
}

#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn samples_are_delivered_as_in_uorb() {
    passes(C, "tests/delivery.c", SHARED);
}

#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn misuse_is_an_error() {
    passes(C, "tests/misuse.c", SHARED);
}

#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn poll_epoll_and_loops_wait() {
    passes(&format!("{C} -O2 -D_FORTIFY_SOURCE=2"), "tests/waiting.c", SHARED);
}

#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn every_byte_travels_from_c_and_cpp() {
    passes(C, "tests/types.c", STATIC);
    passes(CPP, "tests/types.c", SHARED);
    runs(&format!("{CPP} -O2 -D_FORTIFY_SOURCE=2"), "tests/types.c");
}

#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn every_byte_travels_with_clang() {
    runs("clang -std=gnu11 -x c", "tests/types.c");
    runs("clang++ -std=c++11 -O2 -x c++", "tests/types.c");
}

#[derive(Message, Clone, Copy)]
struct Battery {
    cycles: u16,
    timestamp: u64,
    voltage: f32,
}
const BATTERY: Topic<Battery> = Topic::new("battery").queue(4);

#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn c_and_rust_exchange_a_topic() {
    let rig = Rig::new();
    rig.compile_own(C, "examples/battery.c", SHARED);
    let mut subscriber = rig.bus.subscribe(BATTERY).unwrap();
    rig.start_program(&["publish", "3"]).succeeds();
    let received = [(); 3].map(|()| subscriber.recv_timeout(PATIENCE).map(|got| (got.cycles, got.voltage)).unwrap());
    assert_eq!(received, [(0, 12.0), (1, 11.75), (2, 11.5)]);
    drop(subscriber);

    let (reader, mut publisher) = (rig.start_program(&["read", "2"]), rig.bus.advertise(BATTERY).unwrap());
    await_that("the C subscriber", || publisher.demand().subscribers == 1);
    publisher.publish_batch(&[7, 8].map(|cycles| Battery { cycles, timestamp: 1, voltage: 3.25 })).unwrap();
    assert_eq!(reader.succeeds().stdout.all(), ["7 3.25", "8 3.25"]);
    drop(publisher);

    let listener = rig.start("listen battery -n 2");
    rig.start_program(&["publish", "2"]).succeeds();
    assert!(listener.succeeds().stdout.text().contains("voltage:11.750000,cycles:1"));
}

#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn another_type_is_refused_and_can_be_read_by_name() {
    #[derive(Message)]
    struct Other {
        timestamp: u64,
        is_low: bool,
        cells: [f32; 2],
    }
    let rig = Rig::new();
    let sample = Other { timestamp: 5, is_low: true, cells: [3.5, 4.0] };
    let _publisher = rig.bus.advertise(Topic::new("battery").retained()).unwrap().with_initial(&sample).unwrap();
    rig.compile_own(C, "examples/battery.c", SHARED);
    assert!(rig.start_program(&["read", "1"]).fails().contains("field `cells` is only in the first"));
    rig.compile_own(C, "tests/by_name.c", SHARED);
    let printed = rig.start_program(&["battery0"]).succeeds().stdout.text();
    assert!(printed.ends_with("):timestamp:5,is_low:1,cells[0]:3.500000,cells[1]:4.000000"), "{printed}");
}

#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn the_manuals_example_reads_the_imu_through_the_bridge() {
    let (rig, manual) = (Rig::alone(), std::fs::read_to_string(in_checkout("docs/c.md")).unwrap());
    let examples = manual.split("```c\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    std::fs::write(rig.path("manual.c"), examples.collect::<String>()).unwrap();
    rig.compile(C, &[rig.path("manual.c")], SHARED);
    let (sim, _bridge) = rig.board();
    let lines = rig.start_program(&[]).succeeds().stdout.all();
    let upward = lines.iter().map(|line| line.split(' ').next().unwrap().parse::<f32>().unwrap());
    assert!(lines.len() == 100 && (8.0..11.0).contains(&(upward.sum::<f32>() / 100.0)), "{lines:?}");
    sim.stdout.await_text("200 Hz");

    rig.compile_own(C, "tests/imu.c", SHARED);
    rig.start_program(&[]).succeeds();
}

/// Also for the .msg files in the folder that `ORBUS_TEST_MSGS` names.
#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn generated_headers_have_the_types_of_their_files() {
    let own = [in_checkout("tests/messages/msg"), in_checkout("host-node/c/tests/msg")];
    for folder in own.into_iter().chain(std::env::var_os("ORBUS_TEST_MSGS").map(PathBuf::from)) {
        let (rig, messages) = (Rig::new(), orbus_msg::read(&[&folder]).unwrap());
        std::os::unix::fs::symlink(folder, rig.path("msg")).unwrap();
        rig.run("msg gen --c msg");
        let include = |name: &String| format!("#include <uORB/topics/{name}>\n");
        let includes: String = rig.files("uORB/topics").iter().map(include).collect();
        let topics = || messages.iter().flat_map(|message| message.topics.iter().map(move |topic| (topic, message)));
        let mut main = format!("{includes}int main(void) {{\n");
        for (topic, message) in topics() {
            let size = in_struct(&message.layout, align_of::<u64>()).size;
            writeln!(
                main,
                "if (ORB_ID({topic})->o_size != {size} || orb_advertise(ORB_ID({topic}), NULL) < 0) return 1;"
            )
            .unwrap();
        }
        let sources = [rig.path("main.c"), rig.path("other.c")];
        std::fs::write(&sources[0], main + "}\n").unwrap();
        std::fs::write(&sources[1], includes).unwrap();
        rig.compile(&format!("{CPP} -Wpedantic"), &sources, SHARED);
        rig.compile(&format!("{C} -Wpedantic"), &sources, STATIC);
        rig.start_program(&[]).succeeds();
        for (topic, message) in topics() {
            let found = rig.bus.lookup(topic, 0, |found| (found.schema.type_hash(), found.settings)).unwrap();
            assert_eq!(
                found,
                Some((Schema::parse(&message.layout.schema().unwrap()).unwrap().type_hash(), message.settings))
            );
        }
    }
}

#[test]
#[ignore = "needs the C library: cargo xtask test-c"]
fn every_standard_topic_has_the_rust_type() {
    let (rig, mut standard) = (Rig::new(), Vec::new());
    rig.bus
        .for_each_definition(|topic, _| standard.push((topic.name.to_owned(), topic.schema.to_vec(), topic.settings)))
        .unwrap();
    let headers = in_checkout("host-node/c/include/sensor").read_dir().unwrap();
    let mut main: String =
        headers.map(|file| format!("#include <sensor/{}>\n", file.unwrap().file_name().display())).collect();
    main += "int main(void) {\n";
    standard
        .iter()
        .for_each(|(name, ..)| writeln!(main, "if (orb_advertise(ORB_ID({name}), NULL) < 0) return 1;").unwrap());
    std::fs::write(rig.path("main.c"), main + "}\n").unwrap();
    rig.compile(&format!("{CPP} -Wpedantic"), &[rig.path("main.c")], SHARED);
    rig.start_program(&[]).succeeds();
    for (name, schema, settings) in standard {
        let found = rig.bus.lookup(&name, 0, |found| (found.schema.as_bytes().to_vec(), found.settings)).unwrap();
        assert_eq!(found, Some((schema, settings)));
    }
}
