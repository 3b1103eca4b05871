/* The commands of orb_ioctl(), each with its argument. */

#ifndef ORBUS_NUTTX_SENSORS_IOCTL_H
#define ORBUS_NUTTX_SENSORS_IOCTL_H

#define SNIOC_SET_INTERVAL 0x0a01   /* Microseconds. */
#define SNIOC_BATCH 0x0a02          /* Microseconds. */
#define SNIOC_UPDATED 0x0a03        /* bool * */
#define SNIOC_GET_STATE 0x0a04      /* struct sensor_state_s * */
#define SNIOC_GET_EVENTS 0x0a05     /* unsigned * */
#define SNIOC_GET_INFO 0x0a06       /* struct sensor_device_info_s * */
#define SNIOC_FLUSH 0x0a07          /* None. */
#define SNIOC_SELFTEST 0x0a08       /* None. */
#define SNIOC_CALIBRATE 0x0a09      /* NULL, or a struct sensor_ioctl_s * whose `len` is the room for the reply. */
#define SNIOC_SET_CALIBVALUE 0x0a0a /* struct sensor_ioctl_s * */

/* What a driver defines under a number up to 65535. NULL, or a struct sensor_ioctl_s *. */
#define ORB_IOCTL_DRIVER(number) (0x10000 + (number))

#endif
