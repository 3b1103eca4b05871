/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_FORCE_H
#define ORBUS_SENSOR_FORCE_H

#include <uORB/uORB.h>

#define g_orb_sensor_force g_orb_sensor_force
ORB_DECLARE(sensor_force); /* struct sensor_force */

#endif
