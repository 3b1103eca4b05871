/* `chat SPEAKER PARTIES COUNT` speaks on the topic `chat`, and prints how much it has heard from each party.
 * The Python package's tests run it beside its like in Python and Rust. */

#include "check.h"

struct chat {
  uint64_t timestamp;
  uint32_t speaker;
  uint32_t number;
};
ORB_DEFINE(chat, struct chat, "timestamp:%" PRIu64 ",speaker:%" PRIu32 ",number:%" PRIu32);

enum { MOST_PARTIES = 8 };

int main(int argc, char **argv) {
  CHECK(argc == 4);
  uint32_t speaker = (uint32_t)atoi(argv[1]), parties = (uint32_t)atoi(argv[2]), count = (uint32_t)atoi(argv[3]);
  uint32_t heard[MOST_PARTIES] = {0};
  struct pollfd advertiser = {orb_advertise_queue(ORB_ID(chat), NULL, 1024), POLLPRI, 0};
  struct pollfd subscriber = {orb_subscribe(ORB_ID(chat)), POLLIN, 0};
  CHECK(parties <= MOST_PARTIES && advertiser.fd >= 0 && subscriber.fd >= 0);

  for (struct orb_state state; CHECK(orb_get_state(advertiser.fd, &state) == 0), state.nsubscribers < parties;) {
    CHECK(poll(&advertiser, 1, PATIENCE) == 1);
  }
  for (uint32_t number = 0; number < count; number++) {
    struct chat sample = {orb_absolute_time(), speaker, number};
    CHECK(orb_publish(ORB_ID(chat), advertiser.fd, &sample) == 0);
  }
  for (uint32_t left = parties * count; left > 0; left--) {
    struct chat sample;
    CHECK(poll(&subscriber, 1, PATIENCE) == 1 && orb_copy(ORB_ID(chat), subscriber.fd, &sample) == 0);
    CHECK(sample.speaker < parties && sample.number == heard[sample.speaker]++);
  }
  for (uint32_t party = 0; party < parties; party++) printf("%" PRIu32 " %" PRIu32 "\n", party, heard[party]);
  return 0;
}
