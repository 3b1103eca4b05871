//! What the ICM-42688-P's model does for drivers that use the chip in other ways than ours.

use crate::*;

fn rig() -> Rig {
    Setup { part: &ICM42688, wiring: Wiring::Spi }.rig(AT_REST)
}

#[test]
fn a_reset_takes_a_millisecond_and_restores_the_defaults() {
    let rig = rig();
    rig.write_registers(&[(0x4f, 0x23), (0x11, 1)]);
    assert_eq!(rig.read_registers(0x75), [0]);
    rig.clock.advance(1_000);
    assert_eq!([0x75, 0x4f, 0x2d, 0x2d].map(|address| rig.read_registers(address)), [[0x47], [0x06], [0x10], [0]]);
}

#[test]
fn each_sensor_gives_the_no_data_marker_until_it_has_started_up() {
    let rig = rig();
    rig.write_registers(&[(0x4e, 0x0f)]);
    let accel_and_gyro_z = [5_000, 10_000, 20_000].map(|micros| {
        rig.clock.advance(micros);
        [0x23, 0x29].map(|address| i16::from_be_bytes(rig.read_registers(address)))
    });
    assert_eq!(accel_and_gyro_z, [[i16::MIN, i16::MIN], [2048, i16::MIN], [2048, 5]]);
}

#[test]
fn a_fifo_that_stops_when_full_keeps_the_oldest_and_counts_the_rest() {
    let rig = rig();
    rig.write_registers(&[(0x5f, 0x07), (0x16, 0x80), (0x4e, 0x0f)]);
    rig.clock.advance(1_000_000);
    assert_eq!(u16::from_be_bytes(rig.read_registers(0x2e)), 2048);
    assert_eq!(u16::from_le_bytes(rig.read_registers(0x6c)), 1_000 - 128);
    let [header, .., stamp_high, stamp_low] = rig.read_registers::<16>(0x30);
    assert_eq!((header, u16::from_be_bytes([stamp_high, stamp_low])), (0x68, 1_000 * 30 / 32));
}
