/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_GYRO_H
#define ORBUS_SENSOR_GYRO_H

#include <uORB/uORB.h>

#define g_orb_sensor_gyro g_orb_sensor_gyro
ORB_DECLARE(sensor_gyro); /* struct sensor_gyro */
#define g_orb_sensor_gyro_uncal g_orb_sensor_gyro_uncal
ORB_DECLARE(sensor_gyro_uncal); /* struct sensor_gyro or struct sensor_gyro_uncal */

#endif
