/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_TEMP_H
#define ORBUS_SENSOR_TEMP_H

#include <uORB/uORB.h>

#define g_orb_sensor_ambient_temp g_orb_sensor_ambient_temp
ORB_DECLARE(sensor_ambient_temp); /* struct sensor_temp */
#define g_orb_sensor_temp g_orb_sensor_temp
ORB_DECLARE(sensor_temp); /* struct sensor_temp */

#endif
