/* Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit. */

#ifndef ORBUS_SENSOR_POSE_6DOF_H
#define ORBUS_SENSOR_POSE_6DOF_H

#include <uORB/uORB.h>

#define g_orb_sensor_pose_6dof g_orb_sensor_pose_6dof
ORB_DECLARE(sensor_pose_6dof); /* struct sensor_pose_6dof */

#endif
