/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_PM10_H
#define ORBUS_SENSOR_PM10_H

#include <uORB/uORB.h>

#define g_orb_sensor_pm10 g_orb_sensor_pm10
ORB_DECLARE(sensor_pm10); /* struct sensor_pm10 */

#endif
