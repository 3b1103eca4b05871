/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_MOTION_H
#define ORBUS_SENSOR_MOTION_H

#include <uORB/uORB.h>

#define g_orb_sensor_motion_detect g_orb_sensor_motion_detect
ORB_DECLARE(sensor_motion_detect); /* struct sensor_event */
#define g_orb_sensor_significant_motion g_orb_sensor_significant_motion
ORB_DECLARE(sensor_significant_motion); /* struct sensor_event */
#define g_orb_sensor_step_detector g_orb_sensor_step_detector
ORB_DECLARE(sensor_step_detector); /* struct sensor_event */
#define g_orb_sensor_tilt_detector g_orb_sensor_tilt_detector
ORB_DECLARE(sensor_tilt_detector); /* struct sensor_event */
#define g_orb_sensor_tilt_detector_uncal g_orb_sensor_tilt_detector_uncal
ORB_DECLARE(sensor_tilt_detector_uncal); /* struct sensor_event */

#endif
