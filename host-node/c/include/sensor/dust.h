/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_DUST_H
#define ORBUS_SENSOR_DUST_H

#include <uORB/uORB.h>

#define g_orb_sensor_dust g_orb_sensor_dust
ORB_DECLARE(sensor_dust); /* struct sensor_dust */

#endif
