//! Sample packing: exact bytes, round trips, sizes and bad input.

use std::f32::consts::TAU;

use orbus_protocol::pack::{Column, MAX_ROWS, Malformed, Scale, TooBig, max_lone_len, pack, unpack};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const BASE_TIME: u64 = 86_400_000_000;
const BYTE: Column = Column::Int { bytes: 1 };
const ACCEL: Scale = scale(16.0 * 9.80665 / 32768.0, 0.0);
const GYRO: Scale = scale(2000_f32.to_radians() / 32768.0, 0.0);
const TEMPERATURE: Scale = scale(1.0 / 132.48, 25.0);

const fn scale(step: f32, offset: f32) -> Scale {
    Scale { step, offset }
}

fn row_size(columns: &[Column]) -> usize {
    columns.iter().map(|column| column.size()).sum()
}

fn pack_into(columns: &[Column], rows: &[u8], base: u64, len: usize) -> Result<Vec<u8>, TooBig> {
    let mut out = vec![0xaa; len];
    let len = pack(columns.iter().copied(), row_size(columns), rows, base, &mut out)?;
    out.truncate(len);
    Ok(out)
}

fn unpack_rows(columns: &[Column], input: &[u8], base: u64, len: usize) -> Result<(Vec<u8>, usize), Malformed> {
    let mut rows = vec![0xaa; len];
    let consumed = unpack(columns.iter().copied(), row_size(columns), input, base, &mut rows)?;
    Ok((rows, consumed))
}

/// Packs the rows, and checks that they come back with or without more input after them.
fn packed(columns: &[Column], rows: &[u8], base: u64) -> Vec<u8> {
    let wire = pack_into(columns, rows, base, rows.len() + 1).unwrap();
    for following in [&[][..], &[0xff; 5]] {
        let input = [&wire, following].concat();
        let unpacked = unpack_rows(columns, &input, base, rows.len());
        assert_eq!(unpacked, Ok((rows.to_vec(), wire.len())));
    }
    wire
}

fn imu_columns(axis: Option<Scale>) -> [Column; 5] {
    let temperature = Column::Float(axis.and(Some(TEMPERATURE)));
    let axis = Column::Float(axis);
    [Column::Time, axis, axis, axis, temperature]
}

fn imu_row(time: u64, values: [f32; 4]) -> Vec<u8> {
    let values = values.into_iter().flat_map(f32::to_le_bytes);
    time.to_le_bytes().into_iter().chain(values).collect()
}

fn gaussian(rng: &mut SmallRng) -> f32 {
    (-2.0 * (1.0 - rng.random::<f32>()).ln()).sqrt() * (TAU * rng.random::<f32>()).cos()
}

/// The mean size of a 1 kHz sample of slow motion, with vibration of this standard deviation.
fn imu_bytes_per_sample(axis: Scale, gravity: f32, vibration: f32, batch_rows: u64) -> f64 {
    const BATCHES: u64 = 200;
    let mut rng = SmallRng::seed_from_u64(1);
    let mut total = 0;
    for batch in 0..BATCHES {
        let samples = batch * batch_rows..(batch + 1) * batch_rows;
        let sent_at = BASE_TIME + samples.end * 1000;
        let mut rows = Vec::new();
        for sample in samples {
            let sway = (sample as f32 / 300.0).sin();
            let [x, y, z] = [sway, -sway, gravity]
                .map(|motion| axis.value(((motion + vibration * gaussian(&mut rng)) / axis.step).round() as i32));
            let temperature = (2000.0 + 20.0 * sway + 4.0 * gaussian(&mut rng)) as i32;
            let time = BASE_TIME + sample * 1000 + rng.random_range(0..=2) - 1;
            rows.extend(imu_row(time, [x, y, z, TEMPERATURE.value(temperature)]));
        }
        total += packed(&imu_columns(Some(axis)), &rows, sent_at).len();
    }
    total as f64 / (BATCHES * batch_rows) as f64
}

#[test]
fn golden_lone_row() {
    let columns = [Column::Time, Column::Float(Some(scale(0.5, 0.0))), BYTE];
    let row = [&9_900_u64.to_le_bytes()[..], &1.5_f32.to_le_bytes(), &[200]].concat();
    assert_eq!(packed(&columns, &row, 10_000), [0x47, 0xc7, 0x87, 0x90, 0x01]);
}

#[test]
fn golden_batch() {
    let columns = [Column::Time, Column::Float(Some(scale(0.5, 0.0))), BYTE];
    let rows: Vec<u8> = [(6_000_u64, 1.5_f32), (7_001, -1.0), (8_000, 2.0), (9_000, 0.0)]
        .iter()
        .flat_map(|(time, value)| [&time.to_le_bytes()[..], &value.to_le_bytes(), &[1]].concat())
        .collect();
    assert_eq!(packed(&columns, &rows, 10_000), [0xdf, 0x7e, 0x7e, 0x39, 0x2f, 0xa4, 0x89, 0xa3, 0xb0, 0x22, 0x00]);
}

#[test]
fn golden_raw_batch() {
    assert_eq!(packed(&[BYTE; 2], &[0x9c, 0x51], 0), [0x00, 0x9c, 0x51]);
}

#[test]
fn imu_samples_keep_to_their_sizes() {
    for (rows, accel_limit, gyro_limit) in
        [(1, 11.2, 10.6), (2, 10.0, 9.4), (4, 8.8, 7.9), (10, 6.7, 5.9), (32, 5.8, 5.0), (255, 5.6, 4.8)]
    {
        let accel = imu_bytes_per_sample(ACCEL, 9.81, 2.0, rows);
        let gyro = imu_bytes_per_sample(GYRO, 0.0, 0.1, rows);
        println!("{rows} rows: accelerometer {accel:.2}, gyroscope {gyro:.2} bytes a sample");
        assert!(accel <= accel_limit && gyro <= gyro_limit);
    }
}

#[test]
fn arbitrary_floats_keep_to_their_sizes() {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut floats = || rng.random::<[u32; 4]>().map(f32::from_bits);
    for columns in [imu_columns(None), imu_columns(Some(ACCEL))] {
        for time in BASE_TIME - 4000..=BASE_TIME + 4000 {
            assert!(packed(&columns, &imu_row(time, floats()), BASE_TIME).len() <= 19);
        }
        let rows: Vec<u8> =
            (0..32).flat_map(|index| imu_row(BASE_TIME - 32_000 + index * 1000 + index % 3, floats())).collect();
        assert!(packed(&columns, &rows, BASE_TIME).len() <= 17 * 32);
    }
}

#[test]
fn unset_times_and_absent_readings_cost_little() {
    let rows = imu_row(0, [0.0, 0.0, 0.0, f32::NAN]).repeat(32);
    assert!(packed(&imu_columns(Some(ACCEL)), &rows, BASE_TIME).len() <= 16);
}

#[test]
fn a_float_off_the_scale_comes_back_exactly() {
    let off_grid = f32::from_bits(ACCEL.value(7).to_bits() + 1);
    let signalling_nan = f32::from_bits(0xff80_0001);
    for odd in [-0.0, f32::INFINITY, f32::NAN, signalling_nan, off_grid, f32::MAX] {
        let rows = [ACCEL.value(6), odd, ACCEL.value(8)].map(f32::to_le_bytes).concat();
        let with_scale = packed(&[Column::Float(Some(ACCEL))], &rows, 0);
        assert_eq!(with_scale, packed(&[Column::Float(None)], &rows, 0));
    }
}

#[test]
fn wide_counts_travel_as_counts() {
    let pressure = scale(1.0 / 40.96, 0.0);
    for first in (4_000_000..8_000_000).step_by(9973) {
        let rows: Vec<u8> = (first..first + 32).flat_map(|count| pressure.value(count).to_le_bytes()).collect();
        assert!(packed(&[Column::Float(Some(pressure))], &rows, 0).len() <= 6);
    }
}

#[test]
fn a_counter_that_wraps_costs_no_more() {
    let rows: Vec<u8> = (0..64_u8).map(|index| index.wrapping_mul(9)).collect();
    assert!(packed(&[BYTE], &rows, 0).len() <= 3);
}

#[test]
fn counts_for_a_column_without_a_scale_are_malformed() {
    let wire = packed(&[Column::Float(Some(ACCEL))], &ACCEL.value(3).to_le_bytes(), 0);
    assert_eq!(unpack_rows(&[Column::Float(None)], &wire, 0, 4), Err(Malformed));
}

fn any_column() -> impl Strategy<Value = Column> {
    let any_float = || any::<u32>().prop_map(f32::from_bits);
    let scales = prop_oneof![
        select(vec![ACCEL, TEMPERATURE, scale(0.0, 1.0), scale(-1.0, -0.0), scale(f32::NAN, 0.0)]),
        (any_float(), any_float()).prop_map(|(step, offset)| scale(step, offset)),
    ];
    prop_oneof![
        Just(Column::Time),
        select(vec![1, 2, 4, 8]).prop_map(|bytes| Column::Int { bytes }),
        proptest::option::weighted(0.8, scales).prop_map(Column::Float),
    ]
}

/// Rows in which each column has its own level, slope, noise and outliers, so every form occurs.
fn varied_rows(columns: &[Column], count: usize, base_time: u64, seed: u64) -> Vec<u8> {
    fn any_size(rng: &mut SmallRng) -> u64 {
        (rng.random::<i64>() >> rng.random_range(0..64)) as u64
    }
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut rows = vec![Vec::new(); count];
    for &column in columns {
        let mut level = any_size(&mut rng);
        let slope = if rng.random() { any_size(&mut rng) } else { 0 };
        let noise_mask = u64::MAX.unbounded_shr(rng.random_range(0..80));
        for row in &mut rows {
            level = level.wrapping_add(slope);
            let number = level.wrapping_add(rng.random::<u64>() & noise_mask);
            let bits = match column {
                _ if rng.random_ratio(1, 300) => any_size(&mut rng),
                Column::Time => base_time.wrapping_add(number),
                Column::Float(Some(scale)) => scale.value(number as i32).to_bits().into(),
                _ => number,
            };
            row.extend(&bits.to_le_bytes()[..column.size()]);
        }
    }
    rows.concat()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(4000)
    })]

    #[test]
    fn any_batch_comes_back_from_exactly_its_bytes(
        columns in vec(any_column(), 1..10),
        count in prop_oneof![1..5_usize, 1..=MAX_ROWS],
        base: u64,
        seed: u64,
        cut: Index,
    ) {
        let rows = varied_rows(&columns, count, base, seed);
        let wire = packed(&columns, &rows, base);
        let needed = wire.len();
        prop_assert_eq!(&pack_into(&columns, &rows, base, needed).unwrap(), &wire);
        for short in [cut.index(needed), needed - 1] {
            prop_assert_eq!(pack_into(&columns, &rows, base, short), Err(TooBig { needed }));
            prop_assert_eq!(unpack_rows(&columns, &wire[..short], base, rows.len()), Err(Malformed));
        }
    }

    #[test]
    fn a_lone_row_keeps_to_its_bound(row in vec(any::<u8>(), 1..400)) {
        prop_assert!(packed(&vec![BYTE; row.len()], &row, 0).len() <= max_lone_len(row.len()));
    }

    #[test]
    fn any_input_is_refused_or_read_within_its_length(
        columns in vec(any_column(), 1..5),
        count in prop_oneof![1..5_usize, 1..=MAX_ROWS],
        input in vec(any::<u8>(), 0..200),
        base: u64,
    ) {
        let len = count * row_size(&columns);
        if let Ok((rows, consumed)) = unpack_rows(&columns, &input, base, len) {
            prop_assert_eq!(unpack_rows(&columns, &input[..consumed], base, len), Ok((rows, consumed)));
        }
    }

    #[test]
    fn rows_that_the_columns_do_not_describe_still_come_back(
        columns in vec(prop_oneof![any_column(), (0..10_u8).prop_map(|bytes| Column::Int { bytes })], 0..4),
        row_size in prop_oneof![0..20_usize, Just(usize::MAX)],
        rows in vec(0..2_u8, 0..60),
    ) {
        let columns = columns.into_iter();
        let mut wire = [0; 61];
        let mut back = vec![0xaa; rows.len()];
        let len = pack(columns.clone(), row_size, &rows, 0, &mut wire).unwrap();
        prop_assert_eq!(unpack(columns.clone(), row_size, &wire, 0, &mut back), Ok(len));
        prop_assert_eq!(&back, &rows);
        let consumed = unpack(columns, row_size, &[0x55; 200], 0, &mut back);
        prop_assert!(consumed.unwrap_or(0) <= 200);
    }
}
