//! The reader against logs that are built byte by byte here.

use std::io::{self, Read};

use orbus_ulog::{Error, Event, FormatError, ImuRecord, Reader, read_imu, write_imu};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const FILE_HEADER: &[u8] = b"ULog\x01\x12\x35\x01\0\0\0\0\0\0\0\0";
/// The size of the data messages that `write_imu` writes.
const RECORD_SIZE: usize = 3 + 2 + 8 + 24;
const INCOMPATIBLE_FLAGS_AT: usize = 16 + 3 + 8;

fn message(kind: u8, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u16).to_le_bytes()[..], &[kind], payload].concat()
}

fn subscribe(id: u8, instance: u8, topic: &str) -> Vec<u8> {
    message(b'A', &[&[instance, id, 0], topic.as_bytes()].concat())
}

fn data(id: u8, sample: &[u8]) -> Vec<u8> {
    message(b'D', &[&[id, 0], sample].concat())
}

fn log(formats: &[&str], messages: &[Vec<u8>]) -> Vec<u8> {
    let formats = formats.iter().flat_map(|text| message(b'F', text.as_bytes()));
    [FILE_HEADER.to_vec(), formats.collect(), messages.concat()].concat()
}

fn records(count: u16) -> Vec<ImuRecord> {
    let record = |index| ImuRecord {
        timestamp: 1_000_000 + 4_000 * u64::from(index),
        accel: [0.25, f32::from(index) / 7.0, -9.81],
        gyro: [-f32::from(index) / 3.0, 0.5, 1.5],
    };
    (0..count).map(record).collect()
}

fn written(records: &[ImuRecord]) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_imu(records, &mut bytes).unwrap();
    bytes
}

fn record_offset(index: usize) -> usize {
    written(&[]).len() + index * RECORD_SIZE
}

fn error_text(bytes: &[u8]) -> String {
    read_imu(bytes).unwrap_err().to_string()
}

fn format_error(formats: &[&str]) -> FormatError {
    let bytes = log(formats, &[subscribe(0, 0, "a")]);
    match Reader::new(&bytes[..]).unwrap().next_event().unwrap() {
        Some(Event::Unreadable { cause, .. }) => cause,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_log_larger_than_the_buffer_is_read_from_a_source_that_trickles() {
    struct Trickle<'a>(&'a [u8]);
    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            Read::take(&mut self.0, 7).read(buffer)
        }
    }
    let records = records(20_000);
    assert_eq!(read_imu(Trickle(&written(&records))).unwrap(), records);
}

#[test]
fn fields_are_found_by_name_and_one_instance_is_taken() {
    let format = "sensor_combined:uint8_t flags;float[3] accelerometer_m_s2;uint64_t timestamp;float[3] gyro_rad;";
    let floats = |values: [f32; 3]| values.map(f32::to_le_bytes).concat();
    let sample = [vec![9], floats([1.0, 2.0, 3.0]), 77u64.to_le_bytes().into(), floats([4.0, 5.0, 6.0])].concat();
    let messages =
        [subscribe(4, 0, "sensor_combined"), subscribe(5, 1, "sensor_combined"), data(4, &sample), data(5, &[0; 33])];
    let expected = ImuRecord { timestamp: 77, accel: [1.0, 2.0, 3.0], gyro: [4.0, 5.0, 6.0] };
    assert_eq!(read_imu(&log(&[format], &messages)[..]).unwrap(), [expected]);
}

#[test]
fn nested_types_keep_their_padding_and_a_sample_may_omit_its_last() {
    let formats = [
        "outer:uint64_t timestamp;inner[2] pair;uint8_t last;uint8_t[7] _padding0;",
        "inner:uint16_t value;uint8_t[6] _padding0;",
    ];
    let messages = [subscribe(0, 0, "outer"), data(0, &[1; 25]), data(0, &[2; 32]), data(0, &[3; 24])];
    let bytes = log(&formats, &messages);
    let mut reader = Reader::new(&bytes[..]).unwrap();

    let Some(Event::Subscribed(subscription)) = reader.next_event().unwrap() else {
        panic!("no subscription");
    };
    let fields = subscription.layout.fields.iter();
    let offsets: Vec<_> = fields.map(|field| (field.name.as_str(), field.offset)).collect();
    assert_eq!(offsets, [("timestamp", 0), ("pair", 8), ("last", 24)]);

    let mut samples = Vec::new();
    while let Some(Event::Data { bytes, .. }) = reader.next_event().unwrap() {
        samples.push(bytes.to_vec());
    }
    assert_eq!(samples, [[1; 25], [2; 25]]);
    assert_eq!(reader.skipped_bytes(), 3 + 2 + 24);
}

#[test]
fn other_messages_are_passed_over_and_dropouts_reported() {
    let messages = [
        message(b'I', b"\x0bchar[3] verabc"),
        message(b'Z', b"from a later version"),
        message(b'O', &300u16.to_le_bytes()),
    ];
    let bytes = log(&[], &messages);
    let mut reader = Reader::new(&bytes[..]).unwrap();
    assert_eq!(reader.next_event().unwrap(), Some(Event::Dropout { milliseconds: 300 }));
    assert_eq!(reader.next_event().unwrap(), None);
    assert_eq!((reader.skipped_bytes(), reader.position()), (0, bytes.len() as u64));
}

#[test]
fn a_log_cut_anywhere_gives_its_whole_samples() {
    let records = records(4);
    let bytes = written(&records);
    for length in 0..=bytes.len() {
        let whole = length.saturating_sub(record_offset(0)) / RECORD_SIZE;
        let read = read_imu(&bytes[..length]).ok();
        assert_eq!(read.as_deref(), (whole > 0).then(|| &records[..whole]), "cut at {length}");
    }
}

#[test]
fn damage_costs_only_the_samples_that_it_touches() {
    let records = records(100);
    let damaged = record_offset(40) + 20..record_offset(50) + 9;
    for filling in [vec![0; damaged.len()], vec![0xff; 100_000], vec![]] {
        let mut bytes = written(&records);
        bytes.splice(damaged.clone(), filling);
        assert_eq!(read_imu(&bytes[..]).unwrap(), [&records[..40], &records[51..]].concat());
    }
}

#[test]
fn appended_data_is_read_after_a_message_that_was_cut_short() {
    let records = records(6);
    let mut bytes = written(&records);
    let appended_at = record_offset(2) + 11;
    bytes.drain(appended_at..record_offset(3));
    bytes[INCOMPATIBLE_FLAGS_AT] = 1;
    bytes[INCOMPATIBLE_FLAGS_AT + 8..][..8].copy_from_slice(&(appended_at as u64).to_le_bytes());
    assert_eq!(read_imu(&bytes[..]).unwrap(), [&records[..2], &records[3..]].concat());
}

#[test]
fn only_incompatible_flags_refuse_a_log() {
    let mut bytes = written(&records(1));
    bytes[INCOMPATIBLE_FLAGS_AT - 1] = 0xff;
    assert_eq!(read_imu(&bytes[..]).unwrap(), records(1));
    bytes[INCOMPATIBLE_FLAGS_AT] = 3;
    assert!(matches!(read_imu(&bytes[..]), Err(Error::IncompatibleFlags(2))));
}

#[test]
fn errors_name_the_cause() {
    assert!(error_text(b"").contains("it has 0 bytes"));
    assert!(error_text(b"timestamp,x,y,z\n1,2,3,4\n").contains("not a ULog file"));
    assert!(error_text(b"\x1f\x8b\x08").contains("gzip"));
    assert_eq!(error_text(&written(&[])), "the log has no samples of sensor_combined");
    assert!(error_text(&written(&records(1))[..record_offset(0) + 9]).contains("9 bytes of it"));

    let messages = [subscribe(0, 0, "sensor_combined"), data(0, &[0; 8])];
    let without_accel = log(&["sensor_combined:uint64_t timestamp;"], &messages);
    assert!(error_text(&without_accel).contains("`float[3] accelerometer_m_s2`"));
    let unknown_type = log(&["sensor_combined:vector gyro;"], &messages);
    assert!(error_text(&unknown_type).contains("the type vector without defining it"));
}

#[test]
fn unusable_formats_are_reported() {
    assert!(matches!(format_error(&["a:b x;", "b:a y;"]), FormatError::TooDeep(_)));
    assert_eq!(format_error(&["a:b[300] x;", "b:double[300] y;"]), FormatError::TooLarge("a".into()));
    for format in ["a:", "a:float;", "a:float[0] x;", "a:float[-1] x;", "a:float[3 x;"] {
        assert!(matches!(format_error(&[format]), FormatError::BadField { .. }), "{format}");
    }
}

#[test]
fn endless_formats_are_refused() {
    let fields = "float x;".repeat(8_000);
    let formats: Vec<_> = (0..40).map(|n| message(b'F', format!("t{n}:{fields}").as_bytes())).collect();
    assert!(matches!(read_imu(&log(&[], &formats)[..]), Err(Error::TooManyFormats)));
}

#[test]
fn a_damaged_size_does_not_swallow_the_samples_that_it_spans() {
    let records = records(40);
    let mut bytes = written(&records);
    bytes[record_offset(10)..][..2].copy_from_slice(&(8 * RECORD_SIZE as u16 - 3).to_le_bytes());
    assert_eq!(read_imu(&bytes[..]).unwrap(), [&records[..10], &records[11..]].concat());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn samples_clear_of_overwritten_bytes_survive(
        start in 0..20 * RECORD_SIZE,
        noise in prop::collection::vec(any::<u8>(), 1..5 * RECORD_SIZE),
    ) {
        let records = records(40);
        let mut bytes = written(&records);
        bytes[record_offset(2) + start..][..noise.len()].copy_from_slice(&noise);
        let read = read_imu(&bytes[..]).unwrap();
        prop_assert!(read.starts_with(&records[..1 + start / RECORD_SIZE]));
        prop_assert!(read.ends_with(&records[3 + (start + noise.len()) / RECORD_SIZE..]));
    }

    #[test]
    fn changed_bytes_anywhere_give_an_error_or_no_extra_samples(
        changes in prop::collection::vec((0..record_offset(5), any::<u8>()), 1..8),
    ) {
        let mut bytes = written(&records(5));
        for (offset, byte) in changes {
            bytes[offset] = byte;
        }
        prop_assert!(read_imu(&bytes[..]).ok().is_none_or(|read| read.len() <= 5));
    }
}
