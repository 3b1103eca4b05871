/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_ROTATION_H
#define ORBUS_SENSOR_ROTATION_H

#include <uORB/uORB.h>

#define g_orb_sensor_device_orientation g_orb_sensor_device_orientation
ORB_DECLARE(sensor_device_orientation); /* struct sensor_orientation */
#define g_orb_sensor_orientation g_orb_sensor_orientation
ORB_DECLARE(sensor_orientation); /* struct sensor_orientation */
#define g_orb_sensor_rotation g_orb_sensor_rotation
ORB_DECLARE(sensor_rotation); /* struct sensor_rotation */

#endif
