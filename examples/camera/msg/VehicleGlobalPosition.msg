# The aircraft's place on the earth.
uint64 timestamp        # [us]
float64 lat             # [deg]
float64 lon             # [deg]
float32 alt             # [m] Above sea level.

# Geotags are interpolated, so every sample counts.
uint8 ORB_QUEUE_LENGTH = 8
