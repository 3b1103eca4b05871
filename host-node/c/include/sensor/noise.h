/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_NOISE_H
#define ORBUS_SENSOR_NOISE_H

#include <uORB/uORB.h>

#define g_orb_sensor_noise g_orb_sensor_noise
ORB_DECLARE(sensor_noise); /* struct sensor_noise */

#endif
