/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_CO2_H
#define ORBUS_SENSOR_CO2_H

#include <uORB/uORB.h>

#define g_orb_sensor_co2 g_orb_sensor_co2
ORB_DECLARE(sensor_co2); /* struct sensor_co2 */

#endif
