/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_HCHO_H
#define ORBUS_SENSOR_HCHO_H

#include <uORB/uORB.h>

#define g_orb_sensor_hcho g_orb_sensor_hcho
ORB_DECLARE(sensor_hcho); /* struct sensor_hcho */

#endif
