/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_ACCEL_H
#define ORBUS_SENSOR_ACCEL_H

#include <uORB/uORB.h>

#define g_orb_sensor_accel g_orb_sensor_accel
ORB_DECLARE(sensor_accel); /* struct sensor_accel */
#define g_orb_sensor_accel_uncal g_orb_sensor_accel_uncal
ORB_DECLARE(sensor_accel_uncal); /* struct sensor_accel or struct sensor_accel_uncal */
#define g_orb_sensor_linear_accel g_orb_sensor_linear_accel
ORB_DECLARE(sensor_linear_accel); /* struct sensor_accel */
#define g_orb_sensor_linear_accel_uncal g_orb_sensor_linear_accel_uncal
ORB_DECLARE(sensor_linear_accel_uncal); /* struct sensor_accel */

#endif
