/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_GNSS_H
#define ORBUS_SENSOR_GNSS_H

#include <uORB/uORB.h>

#define g_orb_sensor_gnss g_orb_sensor_gnss
ORB_DECLARE(sensor_gnss); /* struct sensor_gnss */
#define g_orb_sensor_gnss_clock g_orb_sensor_gnss_clock
ORB_DECLARE(sensor_gnss_clock); /* struct sensor_gnss_clock */
#define g_orb_sensor_gnss_geofence_event g_orb_sensor_gnss_geofence_event
ORB_DECLARE(sensor_gnss_geofence_event); /* struct sensor_gnss_geofence_event */
#define g_orb_sensor_gnss_measurement g_orb_sensor_gnss_measurement
ORB_DECLARE(sensor_gnss_measurement); /* struct sensor_gnss_measurement */
#define g_orb_sensor_gnss_satellite g_orb_sensor_gnss_satellite
ORB_DECLARE(sensor_gnss_satellite); /* struct sensor_gnss_satellite */

#endif
