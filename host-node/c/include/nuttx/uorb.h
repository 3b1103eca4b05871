/* The structs of NuttX's sensors. */

#ifndef ORBUS_NUTTX_UORB_H
#define ORBUS_NUTTX_UORB_H

#include <nuttx/config.h>
#include <nuttx/sensors/ioctl.h>
#include <sensor/structs.h>

#define SENSOR_EVENT_FLUSH_COMPLETE 0x01
#define SENSOR_INFO_NAME_SIZE 32

struct sensor_device_info_s {
  uint32_t version;
  float power;       /* mA */
  float max_range;   /* In the topic's unit. */
  float resolution;  /* In the topic's unit. */
  int32_t min_delay; /* The shortest interval; 0 if it reports changes, -1 if it fires once. */
  int32_t max_delay;
  uint32_t fifo_reserved_event_count;
  uint32_t fifo_max_event_count;
  char name[SENSOR_INFO_NAME_SIZE];
  char vendor[SENSOR_INFO_NAME_SIZE];
};

struct sensor_state_s {
  uint32_t esize;   /* The size of the topic's struct. */
  uint32_t nbuffer; /* Its queue length. */
  uint32_t min_latency;
  uint32_t min_interval;
  uint32_t nsubscribers;
  uint32_t nadvertisers;
  uint64_t generation;
};

/* A request's `len` bytes, up to 256. They are replaced by as much of the reply as fits, and `len` by its length. */
struct sensor_ioctl_s {
  uint32_t len;
  char data[1];
};

#endif
