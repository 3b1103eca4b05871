/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_ANGLE_H
#define ORBUS_SENSOR_ANGLE_H

#include <uORB/uORB.h>

#define g_orb_sensor_hinge_angle g_orb_sensor_hinge_angle
ORB_DECLARE(sensor_hinge_angle); /* struct sensor_angle */

#endif
