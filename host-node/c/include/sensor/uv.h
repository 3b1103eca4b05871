/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_UV_H
#define ORBUS_SENSOR_UV_H

#include <uORB/uORB.h>

#define g_orb_sensor_uv g_orb_sensor_uv
ORB_DECLARE(sensor_uv); /* struct sensor_uv */

#endif
