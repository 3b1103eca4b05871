/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_CAP_H
#define ORBUS_SENSOR_CAP_H

#include <uORB/uORB.h>

#define g_orb_sensor_cap g_orb_sensor_cap
ORB_DECLARE(sensor_cap); /* struct sensor_cap */

#endif
