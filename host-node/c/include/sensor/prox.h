/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_PROX_H
#define ORBUS_SENSOR_PROX_H

#include <uORB/uORB.h>

#define g_orb_sensor_prox g_orb_sensor_prox
ORB_DECLARE(sensor_prox); /* struct sensor_prox */

#endif
