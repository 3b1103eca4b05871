/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_STRUCTS_H
#define ORBUS_SENSOR_STRUCTS_H

#include <stdint.h>

struct sensor_accel {
  uint64_t timestamp;
  float x; /* m/s² */
  float y; /* m/s² */
  float z; /* m/s² */
  float temperature; /* °C */
};

struct sensor_accel_uncal {
  uint64_t timestamp;
  float x; /* m/s² */
  float y; /* m/s² */
  float z; /* m/s² */
  float x_bias; /* m/s² */
  float y_bias; /* m/s² */
  float z_bias; /* m/s² */
  float temperature; /* °C */
};

struct sensor_temp {
  uint64_t timestamp;
  float temperature; /* °C */
};

struct sensor_baro {
  uint64_t timestamp;
  float pressure; /* hPa */
  float temperature; /* °C */
};

struct sensor_cap {
  uint64_t timestamp;
  int32_t status;
  int32_t rawdata[4]; /* pF */
};

struct sensor_co2 {
  uint64_t timestamp;
  float co2; /* ppm */
};

struct sensor_orientation {
  uint64_t timestamp;
  float x; /* deg */
  float y; /* deg */
  float z; /* deg */
};

struct sensor_dust {
  uint64_t timestamp;
  float dust; /* µg/m³ */
};

struct sensor_ecg {
  uint64_t timestamp;
  float ecg; /* µV */
  uint32_t status;
};

struct sensor_eng {
  uint64_t timestamp;
  float voltage[4]; /* mV */
  uint32_t stat;
};

struct sensor_force {
  uint64_t timestamp;
  float force; /* N */
  int32_t event;
};

struct sensor_gas {
  uint64_t timestamp;
  float gas_resistance; /* kΩ */
};

struct sensor_event {
  uint64_t timestamp;
  uint32_t event;
};

struct sensor_gnss {
  uint64_t timestamp;
  uint64_t time_utc; /* µs */
  float latitude; /* deg */
  float longitude; /* deg */
  float altitude; /* m */
  float altitude_ellipsoid; /* m */
  float eph; /* m */
  float epv; /* m */
  float hdop;
  float pdop;
  float vdop;
  float ground_speed; /* m/s */
  float course; /* deg */
  uint32_t satellites_used;
  uint32_t firmware_ver;
};

struct sensor_gnss_clock {
  uint64_t timestamp;
  uint32_t flags;
  int32_t leap_second; /* s */
  int64_t time_ns; /* ns */
  float time_uncertainty_ns; /* ns */
  uint32_t hw_clock_discontinuity_count;
  int64_t full_bias_ns; /* ns */
  float bias_ns; /* ns */
  float bias_uncertainty_ns; /* ns */
  float drift_nsps; /* ns/s */
  float drift_uncertainty_nsps; /* ns/s */
};

struct sensor_gnss_geofence_event {
  uint64_t timestamp;
  int32_t type;
  int32_t geofence_id;
  struct sensor_gnss location;
  int64_t timestamp_utc; /* ms */
  int32_t status;
  int32_t transition;
};

struct sensor_gnss_measurement {
  uint64_t timestamp;
  uint32_t flags;
  int32_t svid;
  uint32_t constellation;
  float time_offset_ns; /* ns */
  int64_t received_sv_time_in_ns; /* ns */
  int64_t received_sv_time_uncertainty_in_ns; /* ns */
  uint32_t state;
  float c_n0_dbhz; /* dB-Hz */
  float pseudorange_rate_mps; /* m/s */
  float pseudorange_rate_uncertainty_mps; /* m/s */
  uint32_t accumulated_delta_range_state;
  float accumulated_delta_range_m; /* m */
  float accumulated_delta_range_uncertainty_m; /* m */
  float carrier_frequency_hz; /* Hz */
  int64_t carrier_cycles;
  float carrier_phase;
  float carrier_phase_uncertainty;
  uint32_t multipath_indicator;
  uint32_t snr; /* dB-Hz */
};

struct satellite {
  uint32_t svid;
  uint32_t elevation; /* deg */
  uint32_t azimuth;
  uint32_t snr; /* dB-Hz */
  uint32_t flags;
};

struct sensor_gnss_satellite {
  uint64_t timestamp;
  uint32_t count;
  uint32_t satellites;
  uint32_t constellation;
  float cf; /* Hz */
  struct satellite info[4];
};

struct sensor_gyro {
  uint64_t timestamp;
  float x; /* rad/s */
  float y; /* rad/s */
  float z; /* rad/s */
  float temperature; /* °C */
};

struct sensor_gyro_uncal {
  uint64_t timestamp;
  float x; /* rad/s */
  float y; /* rad/s */
  float z; /* rad/s */
  float x_bias; /* rad/s */
  float y_bias; /* rad/s */
  float z_bias; /* rad/s */
  float temperature; /* °C */
};

struct sensor_hall {
  uint64_t timestamp;
  int32_t hall;
};

struct sensor_hbeat {
  uint64_t timestamp;
  float beat; /* 1/min */
};

struct sensor_hcho {
  uint64_t timestamp;
  float hcho; /* ppm */
};

struct sensor_angle {
  uint64_t timestamp;
  float angle; /* deg */
};

struct sensor_hrate {
  uint64_t timestamp;
  float bpm; /* 1/min */
};

struct sensor_humi {
  uint64_t timestamp;
  float humidity; /* % */
};

struct sensor_impd {
  uint64_t timestamp;
  float real; /* Ω */
  float imag; /* Ω */
};

struct sensor_ir {
  uint64_t timestamp;
  float ir; /* lx */
};

struct sensor_light {
  uint64_t timestamp;
  float light; /* lx */
  float ir; /* lx */
};

struct sensor_mag {
  uint64_t timestamp;
  float x; /* µT */
  float y; /* µT */
  float z; /* µT */
  float temperature; /* °C */
  int32_t status;
};

struct sensor_mag_uncal {
  uint64_t timestamp;
  float x; /* µT */
  float y; /* µT */
  float z; /* µT */
  float x_bias; /* µT */
  float y_bias; /* µT */
  float z_bias; /* µT */
  float temperature; /* °C */
  int32_t status;
};

struct sensor_noise {
  uint64_t timestamp;
  float db; /* dB */
};

struct sensor_ots {
  uint64_t timestamp;
  int32_t x; /* counts */
  int32_t y; /* counts */
};

struct sensor_ph {
  uint64_t timestamp;
  float ph;
};

struct sensor_pm10 {
  uint64_t timestamp;
  float pm10; /* µg/m³ */
};

struct sensor_pm1p0 {
  uint64_t timestamp;
  float pm1p0; /* µg/m³ */
};

struct sensor_pm25 {
  uint64_t timestamp;
  float pm25; /* µg/m³ */
};

struct sensor_pose_6dof {
  uint64_t timestamp;
  float x;
  float y;
  float z;
  float w;
  float tx; /* m */
  float ty; /* m */
  float tz; /* m */
  float dx;
  float dy;
  float dz;
  float dw;
  float dtx; /* m */
  float dty; /* m */
  float dtz; /* m */
  uint64_t number;
};

struct sensor_ppgd {
  uint64_t timestamp;
  uint32_t ppg[2]; /* counts */
  uint32_t current; /* µA */
  uint16_t gain[2];
};

struct sensor_ppgq {
  uint64_t timestamp;
  uint32_t ppg[4]; /* counts */
  uint32_t current; /* µA */
  uint16_t gain[4];
};

struct sensor_prox {
  uint64_t timestamp;
  float proximity; /* cm */
};

struct sensor_rgb {
  uint64_t timestamp;
  float r; /* % */
  float g; /* % */
  float b; /* % */
};

struct sensor_rotation {
  uint64_t timestamp;
  float x;
  float y;
  float z;
  float w;
  float status; /* rad */
};

struct sensor_step_counter {
  uint64_t timestamp;
  uint32_t steps;
  uint32_t cadence;
};

struct sensor_tvoc {
  uint64_t timestamp;
  float tvoc; /* ppm */
};

struct sensor_uv {
  uint64_t timestamp;
  float uvi;
};

struct sensor_velocity {
  uint64_t timestamp;
  float velocity; /* m/s */
};

#endif
