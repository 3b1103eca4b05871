/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_PM25_H
#define ORBUS_SENSOR_PM25_H

#include <uORB/uORB.h>

#define g_orb_sensor_pm25 g_orb_sensor_pm25
ORB_DECLARE(sensor_pm25); /* struct sensor_pm25 */

#endif
