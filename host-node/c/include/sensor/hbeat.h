/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_HBEAT_H
#define ORBUS_SENSOR_HBEAT_H

#include <uORB/uORB.h>

#define g_orb_sensor_hbeat g_orb_sensor_hbeat
ORB_DECLARE(sensor_hbeat); /* struct sensor_hbeat */

#endif
