# How the aircraft is turned.
uint64 timestamp        # [us]
float32[4] q            # w, x, y and z of the rotation from forward, right and down to north, east and down.

uint8 ORB_QUEUE_LENGTH = 8
