/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_PH_H
#define ORBUS_SENSOR_PH_H

#include <uORB/uORB.h>

#define g_orb_sensor_ph g_orb_sensor_ph
ORB_DECLARE(sensor_ph); /* struct sensor_ph */

#endif
