/* A C program's publish and copy of a 24-byte sample, with nobody polling. */

#include <sensor/accel.h>

static int advertiser, subscriber;

bool pair_open(void) {
  subscriber = orb_subscribe(ORB_ID(sensor_accel));
  advertiser = orb_advertise_queue(ORB_ID(sensor_accel), NULL, 1);
  return subscriber >= 0 && advertiser >= 0;
}

bool pair_run(uint64_t count) {
  struct sensor_accel sent = {0, 0.1f, -0.2f, 9.8f, 25.0f}, received;
  for (sent.timestamp = 1; sent.timestamp <= count; sent.timestamp++) {
    if (orb_publish(ORB_ID(sensor_accel), advertiser, &sent) < 0 ||
        orb_copy(ORB_ID(sensor_accel), subscriber, &received) < 0 || received.timestamp != sent.timestamp) {
      return false;
    }
  }
  return true;
}
