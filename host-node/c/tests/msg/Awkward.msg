# Names and comments that C could misread: */ #error /* ??/
# A line that ends in a backslash \
uint64 timestamp
uint8 class      # [*/] a keyword of C++
uint8 class_     # A turn of direction: ‮
int16[3] default # a keyword of C
bool errno
float64 linux
char[5] uint8_t
uint8 poll
uint8 _Bool
int64 LEAST = -9223372036854775808
uint64 MOST = 18446744073709551615
int32 EOF = -2147483648
uint8 LOG_ERR = 1
float32 TINY = 1e-50
float64 WHOLE = 2
char LETTER = 200
bool IS_ON = true
uint8 ORB_QUEUE_LENGTH = 4
# TOPICS awkward sensor_accel
