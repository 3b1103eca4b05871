/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_OTS_H
#define ORBUS_SENSOR_OTS_H

#include <uORB/uORB.h>

#define g_orb_sensor_ots g_orb_sensor_ots
ORB_DECLARE(sensor_ots); /* struct sensor_ots */

#endif
