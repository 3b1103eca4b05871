/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_BARO_H
#define ORBUS_SENSOR_BARO_H

#include <uORB/uORB.h>

#define g_orb_sensor_baro g_orb_sensor_baro
ORB_DECLARE(sensor_baro); /* struct sensor_baro */

#endif
