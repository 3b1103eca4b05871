/* Requests to the simulated IMU, across a link. */

#include "check.h"
#include <fcntl.h>

int main(void) {
  int gyro = opened(orb_open("sim/sensor_gyro", 0, O_RDONLY));
  struct {
    uint32_t len;
    float values[3];
  } range = {sizeof(float), {4.0f}}, bias = {sizeof bias.values, {0}};
  orb_info_t info;
  unsigned events;
  CHECK(orb_set_frequency(gyro, 100) == 0 && events_of(gyro, POLLIN, PATIENCE) == POLLIN);
  CHECK(orb_ioctl(gyro, ORB_IOCTL_DRIVER(0), (unsigned long)&range) == 0 && range.values[0] > 4 && range.values[0] < 5);
  CHECK(orb_get_info(gyro, &info) == 0 && strcmp(info.name, "ICM-42688-P") == 0 && info.max_range == range.values[0]);
  CHECK(orb_ioctl(gyro, SNIOC_SET_CALIBVALUE, (unsigned long)&bias) == 0 && bias.len == 0);
  FAILS(orb_ioctl(gyro, SNIOC_SET_CALIBVALUE, (unsigned long)&bias), EINVAL);
  CHECK(orb_flush(gyro) == 0 && orb_get_events(gyro, &events) == 0 && events == ORB_EVENT_FLUSH_COMPLETE);
  return orb_unsubscribe(gyro);
}
