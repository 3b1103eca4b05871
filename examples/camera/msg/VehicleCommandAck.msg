# What became of a `vehicle_command`.
uint64 timestamp        # [us]
uint32 command
uint8 result            # MAVLink's MAV_RESULT.

uint8 ACCEPTED = 0
uint8 TEMPORARILY_REJECTED = 1
uint8 DENIED = 2

uint8 ORB_QUEUE_LENGTH = 8
