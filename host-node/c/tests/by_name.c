/* Prints a sample of a topic that it was not compiled with. */

#include "check.h"
#include <fcntl.h>

int main(int argc, char **argv) {
  orb_id_t topic = orb_get_meta(argv[argc - 1]);
  CHECK(topic && orb_get_meta(argv[argc - 1]) == topic);
  int subscriber = opened(orb_open(topic->o_name, 0, O_RDONLY));
  char sample[topic->o_size];
  CHECK(events_of(subscriber, POLLIN, PATIENCE) == POLLIN && orb_copy(topic, subscriber, sample) == 0);
  orb_info(topic->o_format, topic->o_name, sample);
  return orb_close(subscriber);
}
