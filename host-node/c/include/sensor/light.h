/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_LIGHT_H
#define ORBUS_SENSOR_LIGHT_H

#include <uORB/uORB.h>

#define g_orb_sensor_light g_orb_sensor_light
ORB_DECLARE(sensor_light); /* struct sensor_light */
#define g_orb_sensor_light_uncal g_orb_sensor_light_uncal
ORB_DECLARE(sensor_light_uncal); /* struct sensor_light */

#endif
