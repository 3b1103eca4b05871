# The aircraft's place over the ground, from where it started.
uint64 timestamp        # [us]
float32 x               # [m] North.
float32 y               # [m] East.
bool xy_valid
