/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_GESTURE_H
#define ORBUS_SENSOR_GESTURE_H

#include <uORB/uORB.h>

#define g_orb_sensor_glance_gesture g_orb_sensor_glance_gesture
ORB_DECLARE(sensor_glance_gesture); /* struct sensor_event */
#define g_orb_sensor_glance_gesture_uncal g_orb_sensor_glance_gesture_uncal
ORB_DECLARE(sensor_glance_gesture_uncal); /* struct sensor_event */
#define g_orb_sensor_offbody_detector g_orb_sensor_offbody_detector
ORB_DECLARE(sensor_offbody_detector); /* struct sensor_event */
#define g_orb_sensor_offbody_detector_uncal g_orb_sensor_offbody_detector_uncal
ORB_DECLARE(sensor_offbody_detector_uncal); /* struct sensor_event */
#define g_orb_sensor_pickup_gesture g_orb_sensor_pickup_gesture
ORB_DECLARE(sensor_pickup_gesture); /* struct sensor_event */
#define g_orb_sensor_pickup_gesture_uncal g_orb_sensor_pickup_gesture_uncal
ORB_DECLARE(sensor_pickup_gesture_uncal); /* struct sensor_event */
#define g_orb_sensor_wake_gesture g_orb_sensor_wake_gesture
ORB_DECLARE(sensor_wake_gesture); /* struct sensor_event */
#define g_orb_sensor_wake_gesture_uncal g_orb_sensor_wake_gesture_uncal
ORB_DECLARE(sensor_wake_gesture_uncal); /* struct sensor_event */
#define g_orb_sensor_wrist_tilt g_orb_sensor_wrist_tilt
ORB_DECLARE(sensor_wrist_tilt); /* struct sensor_event */
#define g_orb_sensor_wrist_tilt_uncal g_orb_sensor_wrist_tilt_uncal
ORB_DECLARE(sensor_wrist_tilt_uncal); /* struct sensor_event */

#endif
