# A geotag: where the aircraft was at a `camera_trigger`, whose times and number it has.
uint64 timestamp        # [us]
uint64 timestamp_utc    # [us]
uint32 seq
float64 lat             # [deg]
float64 lon             # [deg]
float32 alt             # [m] Above sea level.
float32[4] q            # The attitude, as in `vehicle_attitude`.
bool confirmed          # Whether the hot shoe has reported this exposure.

uint8 ORB_QUEUE_LENGTH = 16
