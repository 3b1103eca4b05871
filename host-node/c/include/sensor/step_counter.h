/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_STEP_COUNTER_H
#define ORBUS_SENSOR_STEP_COUNTER_H

#include <uORB/uORB.h>

#define g_orb_sensor_step_counter g_orb_sensor_step_counter
ORB_DECLARE(sensor_step_counter); /* struct sensor_step_counter */

#endif
