/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_HRATE_H
#define ORBUS_SENSOR_HRATE_H

#include <uORB/uORB.h>

#define g_orb_sensor_hrate g_orb_sensor_hrate
ORB_DECLARE(sensor_hrate); /* struct sensor_hrate */

#endif
