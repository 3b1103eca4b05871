/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_RGB_H
#define ORBUS_SENSOR_RGB_H

#include <uORB/uORB.h>

#define g_orb_sensor_rgb g_orb_sensor_rgb
ORB_DECLARE(sensor_rgb); /* struct sensor_rgb */

#endif
