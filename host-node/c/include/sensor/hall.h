/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_HALL_H
#define ORBUS_SENSOR_HALL_H

#include <uORB/uORB.h>

#define g_orb_sensor_hall g_orb_sensor_hall
ORB_DECLARE(sensor_hall); /* struct sensor_hall */

#endif
