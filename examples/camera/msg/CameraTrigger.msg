# A shot was asked of the camera, or the camera has reported an exposure.
uint64 timestamp        # [us] When the shutter line went active, or the hot shoe did.
uint64 timestamp_utc    # [us] The same moment since 1970.
uint32 seq              # Counts from 0, apart for each value of `feedback`.
bool feedback           # Whether it comes from the hot shoe.

uint8 ORB_QUEUE_LENGTH = 2
