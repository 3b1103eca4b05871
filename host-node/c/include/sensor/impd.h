/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_IMPD_H
#define ORBUS_SENSOR_IMPD_H

#include <uORB/uORB.h>

#define g_orb_sensor_impd g_orb_sensor_impd
ORB_DECLARE(sensor_impd); /* struct sensor_impd */

#endif
