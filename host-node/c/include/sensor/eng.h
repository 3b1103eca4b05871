/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_ENG_H
#define ORBUS_SENSOR_ENG_H

#include <uORB/uORB.h>

#define g_orb_sensor_eng g_orb_sensor_eng
ORB_DECLARE(sensor_eng); /* struct sensor_eng */

#endif
