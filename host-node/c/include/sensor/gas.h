/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_GAS_H
#define ORBUS_SENSOR_GAS_H

#include <uORB/uORB.h>

#define g_orb_sensor_gas g_orb_sensor_gas
ORB_DECLARE(sensor_gas); /* struct sensor_gas */

#endif
