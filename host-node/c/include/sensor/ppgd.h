/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_PPGD_H
#define ORBUS_SENSOR_PPGD_H

#include <uORB/uORB.h>

#define g_orb_sensor_ppgd g_orb_sensor_ppgd
ORB_DECLARE(sensor_ppgd); /* struct sensor_ppgd */

#endif
