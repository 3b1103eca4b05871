# A pulse of a GNSS receiver, which marks a whole second.
uint64 timestamp        # [us] When it came.
uint64 rtc_timestamp    # [us] The second that it marks, since 1970.
