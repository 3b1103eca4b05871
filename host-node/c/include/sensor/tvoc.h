/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_TVOC_H
#define ORBUS_SENSOR_TVOC_H

#include <uORB/uORB.h>

#define g_orb_sensor_tvoc g_orb_sensor_tvoc
ORB_DECLARE(sensor_tvoc); /* struct sensor_tvoc */

#endif
