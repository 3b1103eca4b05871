/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_PM1P0_H
#define ORBUS_SENSOR_PM1P0_H

#include <uORB/uORB.h>

#define g_orb_sensor_pm1p0 g_orb_sensor_pm1p0
ORB_DECLARE(sensor_pm1p0); /* struct sensor_pm1p0 */

#endif
