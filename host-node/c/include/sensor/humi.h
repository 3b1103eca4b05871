/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_HUMI_H
#define ORBUS_SENSOR_HUMI_H

#include <uORB/uORB.h>

#define g_orb_sensor_humi g_orb_sensor_humi
ORB_DECLARE(sensor_humi); /* struct sensor_humi */

#endif
