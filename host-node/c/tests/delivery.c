/* What uORB promises of samples: instances, queues, persistence and order. */

#include "check.h"
#include <fcntl.h>

DEFINE_COUNT(single)
DEFINE_COUNT(many)
DEFINE_COUNT(late)
DEFINE_COUNT(turns)
DEFINE_COUNT(queued)
DEFINE_COUNT(bursts)
DEFINE_COUNT(ping)
DEFINE_COUNT(pong)
DEFINE_COUNT(plain)
DEFINE_COUNT(automatic)

static int persist(orb_id_t topic, int instance, unsigned queue) {
  return opened(orb_advertise_multi_queue_persist(topic, NULL, &instance, queue));
}

static void initial_data_reaches_a_later_subscriber(void) {
  struct count first = {1, 41};
  int instance = 0, advertiser = opened(orb_advertise_multi_queue_persist(ORB_ID(single), &first, &instance, 1));
  int subscriber = opened(orb_subscribe(ORB_ID(single)));
  CHECK(copy_value(ORB_ID(single), subscriber) == 41 && !is_updated(subscriber));
  send_value(ORB_ID(single), advertiser, 42);
  CHECK(is_updated(subscriber) && copy_value(ORB_ID(single), subscriber) == 42);
  CHECK(!is_updated(subscriber) && copy_value(ORB_ID(single), subscriber) == 42);
  CHECK(orb_unadvertise(advertiser) == 0 && orb_unsubscribe(subscriber) == 0);
  subscriber = opened(orb_subscribe(ORB_ID(single)));
  CHECK(copy_value(ORB_ID(single), subscriber) == 42 && orb_close(subscriber) == 0);
  CHECK(orb_unlink(ORB_ID(single)) == 0);
  subscriber = opened(orb_subscribe(ORB_ID(single)));
  FAILS(orb_copy(ORB_ID(single), subscriber, &first), ENODATA);
  FAILS(orb_unlink_multi(ORB_ID(single), 1), ENOENT);
  CHECK(orb_close(subscriber) == 0);
}

static void ten_instances_keep_their_own_values(void) {
  int advertisers[10], subscribers[10];
  for (int at = 0; at < 10; at++) {
    subscribers[at] = opened(orb_subscribe_multi(ORB_ID(many), at));
    FAILS(orb_exists(ORB_ID(many), at), ENOENT);
    advertisers[at] = persist(ORB_ID(many), at, 1);
    CHECK(orb_exists(ORB_ID(many), at) == 0 && orb_group_count(ORB_ID(many)) == at + 1);
  }
  for (int round = 0; round < 20; round++) {
    for (int at = 0; at < 10; at++) send_value(ORB_ID(many), advertisers[at], 100 * at + round);
    for (int at = 0; at < 10; at++) {
      CHECK(is_updated(subscribers[at]) && copy_value(ORB_ID(many), subscribers[at]) == 100 * at + round);
    }
  }
  for (int at = 0; at < 10; at++) close_both(advertisers[at], subscribers[at]);
  CHECK(orb_group_count(ORB_ID(many)) == 0);
}

static void the_order_of_starting_does_not_count(void) {
  const int values[4] = {103, 203, 204, 304};
  int advertisers[4], subscribers[4];
  subscribers[2] = opened(orb_subscribe_multi(ORB_ID(late), 2));
  for (int at = 0; at < 4; at++) send_value(ORB_ID(late), advertisers[at] = persist(ORB_ID(late), at, 1), values[at]);
  for (int at = 0; at < 4; at++) {
    if (at != 2) subscribers[at] = opened(orb_subscribe_multi(ORB_ID(late), at));
    CHECK(copy_value(ORB_ID(late), subscribers[at]) == values[at]);
  }
  for (int at = 0; at < 4; at++) close_both(advertisers[at], subscribers[at]);
  for (int at = 0; at < 4; at++) {
    int instance = -1;
    advertisers[at] = opened(orb_advertise_multi(ORB_ID(late), NULL, at == 1 ? NULL : &instance));
    CHECK((at == 1 || instance == at) && orb_exists(ORB_ID(late), at) == 0);
  }
  FAILS(orb_advertise(ORB_ID(late), NULL), EBUSY);
  for (int at = 0; at < 4; at++) CHECK(orb_unadvertise(advertisers[at]) == 0);
}

static void *publish_in_turns(void *unused) {
  int advertisers[3];
  for (int at = 0; at < 3; at++) advertisers[at] = persist(ORB_ID(turns), at, 50);
  for (int turn = 0; turn < 150; turn++) {
    struct count sample = {1000 + turn, turn};
    CHECK(orb_publish(ORB_ID(turns), advertisers[turn % 3], &sample) == 0);
  }
  for (int at = 0; at < 3; at++) CHECK(orb_unadvertise(advertisers[at]) == 0);
  return unused;
}

static void three_instances_are_read_in_turn(void) {
  int subscribers[3];
  for (int at = 0; at < 3; at++) subscribers[at] = opened(orb_subscribe_multi(ORB_ID(turns), at));
  pthread_t publisher = start(publish_in_turns, NULL);
  for (int turn = 0; turn < 150; turn++) {
    struct count sample;
    CHECK(events_of(subscribers[turn % 3], POLLIN, PATIENCE) == POLLIN);
    CHECK(orb_copy(ORB_ID(turns), subscribers[turn % 3], &sample) == 0);
    CHECK(sample.timestamp == 1000u + turn);
  }
  join(publisher);
  for (int at = 0; at < 3; at++) CHECK(orb_unsubscribe(subscribers[at]) == 0);
}

static void a_queue_loses_its_oldest_and_repeats_its_last(void) {
  int subscriber = opened(orb_subscribe(ORB_ID(queued))), advertiser = persist(ORB_ID(queued), 0, 16);
  struct count sample;
  uint64_t missed;
  FAILS(orb_copy(ORB_ID(queued), subscriber, &sample), ENODATA);
  for (int sent = 14; sent <= 19; sent += 5) {
    for (int value = 0; value < sent; value++) send_value(ORB_ID(queued), advertiser, value);
    for (int value = sent > 16 ? sent - 16 : 0; value < sent; value++) {
      CHECK(is_updated(subscriber) && copy_value(ORB_ID(queued), subscriber) == value);
    }
    for (int again = 0; again < 16; again++) {
      CHECK(!is_updated(subscriber) && copy_value(ORB_ID(queued), subscriber) == sent - 1);
    }
  }
  send_value(ORB_ID(queued), advertiser, 943);
  CHECK(is_updated(subscriber) && copy_value(ORB_ID(queued), subscriber) == 943);
  CHECK(orb_get_missed(subscriber, &missed) == 0 && missed == 3);
  close_both(advertiser, subscriber);
}

struct stream {
  orb_id_t topic;
  int queue, burst, total, answers;
};

/* It waits for an answer to each burst. */
static void *publish_bursts(void *argument) {
  const struct stream *stream = argument;
  int advertiser = persist(stream->topic, 0, stream->queue);
  for (int value = 1; value <= stream->total; value++) {
    send_value(stream->topic, advertiser, value);
    if (value % stream->burst == 0) CHECK(await_value(ORB_ID(pong), stream->answers) == value);
  }
  CHECK(orb_unadvertise(advertiser) == 0);
  return NULL;
}

static void poll_wakes_for_every_sample(orb_id_t topic, int queue, int burst, int total) {
  struct stream stream = {topic, queue, burst, total, opened(orb_subscribe(ORB_ID(pong)))};
  int subscriber = opened(orb_subscribe(topic)), answering = opened(orb_advertise(ORB_ID(pong), NULL));
  pthread_t publisher = start(publish_bursts, &stream);
  for (int value = 1; value <= total; value++) {
    CHECK(await_value(topic, subscriber) == value);
    if (value % burst == 0) send_value(ORB_ID(pong), answering, value);
  }
  join(publisher);
  CHECK(!is_updated(subscriber) && orb_close(subscriber) == 0);
  close_both(answering, stream.answers);
}

static void a_plain_topic_gives_later_samples_once(void) {
  struct count samples[5] = {{1, 1}, {2, 2}, {3, 3}}, *unknown_size = samples;
  int advertiser = opened(orb_advertise_queue(ORB_ID(plain), samples, 4));
  int subscriber = opened(orb_open("plain", 0, O_RDONLY)), second = opened(orb_open("plain", 0, O_WRONLY));
  FAILS((orb_copy)(ORB_ID(plain), subscriber, unknown_size), ENODATA);
  CHECK(orb_publish_multi(advertiser, samples, 3 * sizeof *samples) == 3 * sizeof *samples);
  send_value(ORB_ID(plain), second, 4);
  CHECK(orb_copy_multi(subscriber, samples, sizeof *samples + 1) == sizeof *samples && samples[0].value == 1);
  CHECK(orb_copy_multi(subscriber, samples, sizeof samples) == 3 * sizeof *samples);
  CHECK(samples[0].value == 2 && samples[1].timestamp == 3 && samples[2].value == 4);
  FAILS(orb_copy_multi(subscriber, samples, sizeof samples), ENODATA);

  CHECK(orb_set_interval(subscriber, 1000) == 0);
  int received = 0;
  for (struct count sample = {100, 0}; sample.timestamp <= 10000; sample.timestamp += 100) {
    CHECK(orb_publish(ORB_ID(plain), advertiser, &sample) == 0);
    received += orb_copy(ORB_ID(plain), subscriber, samples) == 0;
  }
  CHECK(received >= 10 && received <= 11 && orb_close(second) == 0);
  close_both(advertiser, subscriber);
}

static void publishing_can_advertise(void) {
  struct count sample = {1, 7};
  int instance = 2, advertiser = 0;
  CHECK(orb_publish_auto(ORB_ID(automatic), NULL, &sample, &instance) == 0 && orb_group_count(ORB_ID(automatic)) == 0);
  int subscriber = opened(orb_subscribe_multi(ORB_ID(automatic), 2));
  for (; sample.value < 10; CHECK(orb_publish_auto(ORB_ID(automatic), &advertiser, &sample, &instance) == 0)) {
    CHECK(copy_value(ORB_ID(automatic), subscriber) == sample.value++);
  }
  CHECK(orb_close(advertiser) == 0 && orb_group_count(ORB_ID(automatic)) == 0 && orb_close(subscriber) == 0);
}

int main(void) {
  initial_data_reaches_a_later_subscriber();
  ten_instances_keep_their_own_values();
  the_order_of_starting_does_not_count();
  three_instances_are_read_in_turn();
  a_queue_loses_its_oldest_and_repeats_its_last();
  poll_wakes_for_every_sample(ORB_ID(bursts), 50, 32, 1024);
  poll_wakes_for_every_sample(ORB_ID(ping), 1, 1, 1000);
  a_plain_topic_gives_later_samples_once();
  publishing_can_advertise();
  return 0;
}
