/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_VELOCITY_H
#define ORBUS_SENSOR_VELOCITY_H

#include <uORB/uORB.h>

#define g_orb_sensor_velocity g_orb_sensor_velocity
ORB_DECLARE(sensor_velocity); /* struct sensor_velocity */

#endif
