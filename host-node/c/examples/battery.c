/* Publishes or reads the topic `battery`, which is this message in Rust:
 *
 *   struct Battery { timestamp: u64, voltage: f32, cycles: u16 }
 *
 *   battery publish COUNT   waits for a subscriber, and publishes cycles 0, 1, … at 12 V, 11.75 V, …
 *   battery read COUNT      prints `CYCLES VOLTAGE` for each sample
 */

#include <stdlib.h>
#include <string.h>
#include <uORB/uORB.h>

struct battery {
  uint64_t timestamp;
  float voltage;
  uint16_t cycles;
};

ORB_DEFINE(battery, struct battery, "timestamp:%" PRIu64 ",voltage:%hf,cycles:%hu");

static int publish(int count) {
  struct pollfd advertiser = {orb_advertise_queue(ORB_ID(battery), NULL, (unsigned)count), POLLPRI, 0};
  struct orb_state state = {0};
  if (advertiser.fd < 0) return -1;
  while (state.nsubscribers == 0) {
    if (poll(&advertiser, 1, -1) < 0 || orb_get_state(advertiser.fd, &state) < 0) return -1;
  }
  for (int cycles = 0; cycles < count; cycles++) {
    struct battery sample = {orb_absolute_time(), 12.0f - 0.25f * (float)cycles, (uint16_t)cycles};
    if (orb_publish(ORB_ID(battery), advertiser.fd, &sample) < 0) return -1;
  }
  return orb_unadvertise(advertiser.fd);
}

static int print(int count) {
  struct pollfd subscriber = {orb_subscribe(ORB_ID(battery)), POLLIN, 0};
  if (subscriber.fd < 0) return -1;
  while (count-- > 0) {
    struct battery sample;
    if (poll(&subscriber, 1, -1) < 0 || orb_copy(ORB_ID(battery), subscriber.fd, &sample) < 0) return -1;
    printf("%u %.2f\n", sample.cycles, sample.voltage);
    fflush(stdout);
  }
  return orb_unsubscribe(subscriber.fd);
}

int main(int argc, char **argv) {
  int count = argc == 3 ? atoi(argv[2]) : 0;
  if (count <= 0 || (strcmp(argv[1], "publish") != 0 && strcmp(argv[1], "read") != 0)) {
    fputs("usage: battery publish|read COUNT\n", stderr);
    return 2;
  }
  if ((strcmp(argv[1], "publish") == 0 ? publish(count) : print(count)) < 0) {
    fprintf(stderr, "battery: %s\n", orb_last_error());
    return 1;
  }
  return 0;
}
