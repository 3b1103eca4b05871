/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_PPGQ_H
#define ORBUS_SENSOR_PPGQ_H

#include <uORB/uORB.h>

#define g_orb_sensor_ppgq g_orb_sensor_ppgq
ORB_DECLARE(sensor_ppgq); /* struct sensor_ppgq */

#endif
