//! What version 1 of each format has left in `tests/formats` still opens, with the same values.

use crate::rig::Rig;
use orbus_host::sensors::{SENSOR_ACCEL, SENSOR_BARO, SensorAccel};
use orbus_host::{Bus, Field, MAX_QUEUE, Message as _};
use orbus_protocol::body::Header;
use orbus_protocol::frame::{Chunk, Decoder};
use orbus_protocol::message::{Message, ScaledColumns};
use orbus_protocol::pack::{Column, unpack};
use std::path::{Path, PathBuf};

/// The first and the last sample that all the recordings have.
const FIRST: (u64, [f32; 4]) = (25_016_178_400, [-1.733402, -1.4317327, 9.543288, 30.31401]);
const LAST: (u64, [f32; 4]) = (25_016_358_436, [-1.5705963, -2.2218192, 9.423578, 30.31401]);

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/formats/1").join(name)
}

fn values(sample: SensorAccel) -> (u64, [f32; 4]) {
    (sample.timestamp, [sample.x, sample.y, sample.z, sample.temperature])
}

fn replayed(name: &str) -> Vec<(u64, [f32; 4])> {
    let rig = Rig::beside();
    let mut accel = rig.bus.subscribe(SENSOR_ACCEL).unwrap();
    accel.set_backlog(MAX_QUEUE).unwrap();
    std::fs::copy(fixture(name), rig.path(name)).unwrap();
    rig.run(&format!("replay {name} --speed max --keep-timestamps"));
    assert_eq!(rig.topics().contains(&"battery".into()), !name.ends_with("csv"));
    let samples = std::iter::from_fn(|| accel.try_recv().unwrap()).map(values);
    samples.filter(|(time, _)| (FIRST.0..=LAST.0).contains(time)).collect()
}

#[test]
fn the_recordings_replay() {
    let _turn = Rig::new();
    let [mcap, ulog, csv] = ["recording.mcap", "recording.ulg", "recording.csv"].map(replayed);
    assert_eq!((mcap.len(), mcap[0], mcap[mcap.len() - 1]), (181, FIRST, LAST));
    assert!(mcap == ulog && mcap == csv);
}

/// Shows `look` each message of a capture, all of whose bytes must be understood.
fn read_link(name: &str, mut look: impl FnMut(Message)) {
    let (bytes, mut decoder) = (std::fs::read(fixture(name)).unwrap(), Decoder::new([0; 1024]));
    let mut rest = bytes.as_slice();
    while !rest.is_empty() {
        let (used, chunk) = decoder.feed(rest);
        match chunk {
            Some(Chunk::Frame(body)) => Header::split(body).unwrap().1.for_each(|message| look(message.unwrap())),
            other => assert_eq!(other, None),
        }
        rest = &rest[used..];
    }
}

#[test]
fn the_link_is_understood_in_both_directions() {
    let mut asked = Vec::new();
    read_link("link-to-board.bin", |message| match message {
        Message::Hello(hello) => assert_eq!(hello.name, "linux"),
        Message::Request(request) => asked.push(request.payload.to_vec()),
        _ => {}
    });
    assert!(asked.contains(&b"imu\0status\0".to_vec()));

    let (mut channel, mut scales, mut samples) = (None, Vec::<ScaledColumns>::new(), Vec::new());
    read_link("link-from-board.bin", |message| {
        let (detail, data) = match message {
            Message::Offer(offer) if offer.name == "sensor_accel" => {
                assert!(offer.schema.is_empty() || offer.schema == SensorAccel::SCHEMA);
                return channel = Some(offer.channel.number);
            }
            Message::Data(data) if Some(data.channel) == channel => (None, data),
            Message::Marked(detail, data) if Some(data.channel) == channel && data.count > 0 => (Some(detail), data),
            _ => return,
        };
        scales = detail.and_then(|detail| detail.scales).map_or(scales.clone(), |new| new.to_vec());
        let scale_of = |column: u32| scales.iter().find(|scaled| scaled.columns >> column & 1 != 0);
        let floats = (1..=4).map(|column| Column::Float(scale_of(column).map(|scaled| scaled.scale)));
        let mut rows = vec![0; usize::from(data.count) * SensorAccel::SIZE];
        unpack([Column::Time].into_iter().chain(floats), SensorAccel::SIZE, data.rows, 0, &mut rows).unwrap();
        samples.extend(rows.chunks(SensorAccel::SIZE).map(|row| values(SensorAccel::decode(row)).1));
    });
    let _turn = Rig::new();
    let recorded = Vec::from_iter(replayed("recording.mcap").into_iter().map(|(_, values)| values));
    assert!(samples.windows(recorded.len()).any(|run| run == recorded));
}

#[test]
fn the_bus_opens_with_its_retained_sample_and_has_the_layout_of_a_new_one() {
    let (rig, files) = (Rig::new(), [".control", "sensor_baro.0"]);
    std::fs::create_dir(rig.path("old")).unwrap();
    files.iter().for_each(|file| _ = std::fs::copy(fixture("bus").join(file), rig.path("old").join(file)).unwrap());
    let opened = Bus::open_existing(rig.path("old"));
    if cfg!(target_pointer_width = "32") {
        return assert!(opened.unwrap_err().to_string().starts_with("a 64-bit program has made the bus"));
    }
    let bus = opened.unwrap();
    let baro = bus.subscribe(SENSOR_BARO).unwrap().try_recv().unwrap().unwrap();
    assert_eq!((&*bus.node_name().unwrap(), baro.pressure, baro.temperature), ("linux", 999.5, 21.25));

    rig.run("generate -s --retain -n 1 -t sensor_baro0 pressure:1");
    let size = |folder: &Path, file| folder.join(file).metadata().unwrap().len();
    assert_eq!(files.map(|file| size(rig.bus.folder(), file)), files.map(|file| size(bus.folder(), file)));
}
