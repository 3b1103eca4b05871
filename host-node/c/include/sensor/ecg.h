/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_ECG_H
#define ORBUS_SENSOR_ECG_H

#include <uORB/uORB.h>

#define g_orb_sensor_ecg g_orb_sensor_ecg
ORB_DECLARE(sensor_ecg); /* struct sensor_ecg */

#endif
