//! `orbus msg`.

use crate::rig::Rig;
use orbus_host::sensors::SENSOR_ACCEL;

#[test]
fn check_names_each_error_and_fails() {
    let rig = Rig::new();
    std::fs::write(rig.path("Good.msg"), "uint64 timestamp\n# TOPICS one two\n").unwrap();
    std::fs::write(rig.path("Bad.msg"), "uint64 timestamp\nfloat x\nuint8 A = 256\n").unwrap();
    assert_eq!(rig.run("msg check Good.msg").stdout.text(), "no errors in 1 message with 2 topics");
    let errors = rig.start("msg check Good.msg Bad.msg").fails();
    let lines: Vec<_> = errors.lines().collect();
    assert!(lines[0].starts_with("Bad.msg:2: unknown type `float`"), "{errors}");
    assert_eq!(lines[1..], ["Bad.msg:3: `256` is no value of type uint8", "error: found 2 errors"]);
}

#[test]
fn what_show_prints_is_the_same_type_and_turns_nothing_on() {
    let rig = Rig::new();
    assert!(rig.start("msg show sensor_accel").fails().contains("no topic `sensor_accel`"));
    let publisher = rig.bus.advertise(SENSOR_ACCEL).unwrap();
    std::fs::write(rig.path("Shown.msg"), rig.run("msg show sensor_accel0").stdout.text()).unwrap();
    let [message] = &orbus_msg::read(&[rig.path("Shown.msg")]).unwrap()[..] else { panic!("not one message") };
    assert_eq!(message.layout.schema().unwrap(), publisher.schema().as_bytes());
    assert_eq!(message.topics, ["sensor_accel"]);
    assert_eq!(message.settings.queue, SENSOR_ACCEL.definition().settings.queue);
    assert_eq!(publisher.demand().subscribers, 0);
}

#[test]
fn gen_writes_a_header_for_each_file_or_none() {
    let rig = Rig::new();
    std::fs::write(rig.path("FuelPump.msg"), "uint64 timestamp\nuint8 class # ends */ here\nuint8 A_B = 1\n").unwrap();
    assert_eq!(rig.run("msg gen --c FuelPump.msg -o out --prefix my_").stdout.text(), "1 header in out/uORB/topics");
    let header = std::fs::read_to_string(rig.path("out/uORB/topics/fuel_pump.h")).unwrap();
    for line in ["struct fuel_pump_s {", "uint8_t class_; /* ends * / here */", "FUEL_PUMP_A_B 1", "(my_fuel_pump,"] {
        assert!(header.contains(line), "{header}");
    }
    std::fs::write(rig.path("FuelPumpA.msg"), "uint64 timestamp\nuint8 B = 2\n").unwrap();
    std::fs::write(rig.path("Huge.msg"), "uint64 timestamp\nuint8[65528] data\n").unwrap();
    for (arguments, cause) in [
        ("FuelPump.msg FuelPumpA.msg", "FuelPumpA.msg: in C, another message has the name FUEL_PUMP_A_B"),
        ("FuelPump.msg Huge.msg", "Huge.msg: struct huge_s would take 65536 bytes"),
        ("FuelPump.msg --prefix a-", "a prefix has only"),
    ] {
        assert!(rig.start(&format!("msg gen --c {arguments}")).fails().contains(cause), "{cause}");
    }
    assert!(!rig.path("uORB").exists());
}
