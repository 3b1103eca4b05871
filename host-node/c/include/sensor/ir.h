/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_IR_H
#define ORBUS_SENSOR_IR_H

#include <uORB/uORB.h>

#define g_orb_sensor_ir g_orb_sensor_ir
ORB_DECLARE(sensor_ir); /* struct sensor_ir */

#endif
