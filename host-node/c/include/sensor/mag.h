/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_MAG_H
#define ORBUS_SENSOR_MAG_H

#include <uORB/uORB.h>

#define g_orb_sensor_mag g_orb_sensor_mag
ORB_DECLARE(sensor_mag); /* struct sensor_mag */
#define g_orb_sensor_mag_uncal g_orb_sensor_mag_uncal
ORB_DECLARE(sensor_mag_uncal); /* struct sensor_mag or struct sensor_mag_uncal */

#endif
