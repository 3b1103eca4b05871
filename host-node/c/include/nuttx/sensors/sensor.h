/* Older programs find the sensors' structs here. */

#include <nuttx/uorb.h>
