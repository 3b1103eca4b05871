# A MAVLink command. Its number gives the parameters their meaning.
uint64 timestamp        # [us]
uint32 command
float32 param1
float32 param2
float32 param3
float32 param4
float64 param5
float64 param6
float32 param7

uint32 DO_REPOSITION = 192
uint32 DO_DIGICAM_CONTROL = 203
uint32 DO_MOUNT_CONTROL = 205
uint32 DO_SET_CAM_TRIGG_DIST = 206
uint32 OBLIQUE_SURVEY = 260
uint32 DO_TRIGGER_CONTROL = 2003

uint8 ORB_QUEUE_LENGTH = 8
