/* How structs become types. It is compiled as C and as C++. */

#ifdef __cplusplus
#include <fstream>
#include <poll.h>

/* A library's header, which comes before uORB.h. */
struct Reactor {
  int poll() { return 1; }
  int poll(int, int, int) { return 3; }
  int poll(int, int, int, int) { return 4; }
};
#else
struct reactor {
  int poll, close;
};
#endif
#include "check.h"
#include <sensor/accel.h>
#include <sensor/gnss.h>
#include <sensor/mag.h>
#include <sensor/pm25.h>

struct hidden {
  uint64_t timestamp;
  int32_t shown, secret;
};

static void print_hidden(const struct orb_metadata *meta, const void *buffer) {
  uorbinfo_raw("%s: %" PRId32, meta->o_name, ((const struct hidden *)buffer)->shown);
}

struct __attribute__((packed)) tight {
  uint8_t first;
  uint64_t timestamp;
  int16_t last;
};

struct gapped {
  uint8_t first, secret;
  struct {
    float items[2];
  } nested;
};

static const char partial_format[] = "timestamp:%" PRIu64 ",shown:%" PRId32;

ORB_DECLARE(partial);
ORB_DEFINE(partial, struct hidden, partial_format);
ORB_DEFINE(formatless, struct hidden, NULL);
ORB_DEFINE(printed, struct hidden, print_hidden);
ORB_DEFINE(tight, struct tight, "first:%hhu,timestamp:%" PRIu64 ",last:%hd");
ORB_DEFINE(gapped, struct gapped, "first:%hhu,nested.items[0]:%hf,nested.items[1]:%hf");
ORB_DEFINE(padded, struct count, partial_format);
ORB_DEFINE(tiny, char[3], NULL);

/* Sends a pattern of bytes, of which the first `compared` must come back. */
static void arrives(orb_id_t topic, size_t compared) {
  char sent[256], received[256] = {0};
  for (size_t at = 0; at < sizeof sent; at++) sent[at] = (char)(at + 1);
  int subscriber = opened(orb_subscribe(topic)), advertiser = opened(orb_advertise(topic, sent));
  CHECK(events_of(subscriber, POLLIN, PATIENCE) == POLLIN && orb_copy(topic, subscriber, received) == 0);
  CHECK(memcmp(sent, received, compared) == 0 && received[topic->o_size] == 0);
  CHECK(orb_get_meta(topic->o_name) == topic && close(advertiser) == 0 && close(subscriber) == 0);
  CHECK(orb_group_count(topic) == 0);
}

/* Metadata that is written by hand gives the type of its format alone. */
static void padding_is_no_field(void) {
  static struct orb_metadata plain;
  plain.o_name = "padded", plain.o_size = sizeof(struct count), plain.o_format = partial_format;
  int subscriber = opened(orb_subscribe(ORB_ID(padded)));
  close_both(opened(orb_advertise(&plain, NULL)), subscriber);
}

static void a_standard_topic_is_found_by_name(void) {
  CHECK(orb_get_meta("sensor_accel") == ORB_ID(sensor_accel) && orb_get_meta("sensor_accel12") == ORB_ID(sensor_accel));
  CHECK(orb_get_meta("sensor_pm25") == ORB_ID(sensor_pm25) && orb_get_meta("sensor_pm250") == ORB_ID(sensor_pm25));
  CHECK(ORB_ID(sensor_gnss_geofence_event)->o_size == sizeof(struct sensor_gnss_geofence_event));
}

static void an_uncalibrated_topic_takes_either_struct(void) {
  struct sensor_accel_uncal full = {1, 2, 3, 4, 5, 6, 7, 8};
  struct sensor_accel calibrated;
  orb_id_t topic = ORB_ID(sensor_accel_uncal);
  int subscriber = opened(orb_subscribe(topic)), advertiser = opened(orb_advertise(topic, &full));
  CHECK(orb_copy(topic, subscriber, &calibrated) == 0 && calibrated.z == 4 && calibrated.temperature == 8);
  char printed[100];
  FILE *stream = fmemopen(printed, sizeof printed, "w");
  CHECK(orb_fprintf(stream, topic->o_format, &calibrated) > 0 && fclose(stream) == 0);
  CHECK(strstr(printed, "z:4.000000,temperature:8.000000"));
  CHECK(orb_publish(topic, advertiser, &full) == 0 && orb_publish(topic, advertiser, &calibrated) == 0);
  CHECK(orb_copy(topic, subscriber, &full) == 0 && full.z_bias == 7);
  CHECK(orb_copy(topic, subscriber, &full) == 0 && full.z_bias == 0 && full.temperature == 8);

  /* Under valgrind, this block has no room to spare. */
  void *volatile unknown = malloc(sizeof calibrated);
  CHECK(orb_publish(topic, advertiser, &calibrated) == 0 && orb_copy(topic, subscriber, unknown) == 0);
  CHECK(memcmp(unknown, &calibrated, sizeof calibrated) == 0 && orb_publish(topic, advertiser, unknown) == 0);
  CHECK(orb_copy(topic, subscriber, &full) == 0 && full.x_bias == 0 && full.temperature == 8);
  stream = fmemopen(printed, sizeof printed, "w");
  CHECK(orb_fprintf(stream, topic->o_format, unknown) > 0 && fclose(stream) == 0 && strstr(printed, "temperature:8"));
  CHECK(orb_get_meta("sensor_accel_uncal") == topic && topic->o_size == sizeof calibrated);
  free(unknown);

  const char *text = "timestamp:1,x:2,y:3,z:4,x_bias:5,y_bias:6,z_bias:7,temperature:9";
  char longer[200];
  stream = fmemopen(longer, sizeof longer, "w");
  CHECK(orb_sscanf(text, topic->o_format, &full) == 0 && orb_fprintf(stream, topic->o_format, &full) > 0);
  CHECK(fclose(stream) == 0 && strstr(longer, "z_bias:7.000000,temperature:9.000000"));

  /* Both have 120 bytes. */
  struct sensor_accel five[5] = {calibrated, calibrated, calibrated, calibrated, calibrated};
  struct sensor_accel_uncal three[3] = {full, full, full};
  CHECK(orb_publish_multi(advertiser, three, sizeof three) == sizeof three);
  CHECK(orb_copy_multi(subscriber, five, sizeof five) == 3 * sizeof *five && five[2].temperature == 9);
  CHECK(orb_publish_multi(advertiser, five, sizeof five) == sizeof five);
  CHECK(orb_copy_multi(subscriber, three, sizeof three) == sizeof three);
  CHECK(three[2].temperature == 9 && three[2].z_bias == 0);
  close_both(advertiser, subscriber);
}

static void a_first_sample_has_its_biases(void) {
  const struct sensor_mag_uncal sent = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  struct sensor_mag_uncal got;
  orb_id_t topic = ORB_ID(sensor_mag_uncal);
  int subscriber = opened(orb_subscribe(topic)), first = 0;
#define ARRIVES(call) \
  CHECK(orb_close(call) == 0 && orb_copy(topic, subscriber, &got) == 0 && memcmp(&got, &sent, sizeof got) == 0)
  ARRIVES(orb_advertise_queue(topic, &sent, 8));
  ARRIVES(orb_advertise_multi(topic, &sent, &first));
  ARRIVES(orb_advertise_multi_queue(topic, &sent, &first, 8));
  ARRIVES(orb_advertise_multi_queue_info(topic, &sent, &first, 8, NULL));
  ARRIVES(orb_advertise_multi_queue_persist(topic, &sent, &first, 8));
  ARRIVES(orb_advertise_multi_queue_persist_info(topic, &sent, &first, 8, NULL));
  int automatic = 0;
  ARRIVES((orb_publish_auto(topic, &automatic, &sent, &first), automatic));
#ifndef __cplusplus
  ARRIVES(orb_advertise_queue(topic, &(struct sensor_mag_uncal){1, 2, 3, 4, 5, 6, 7, 8, 9}, 8));
#endif
  CHECK(orb_close(subscriber) == 0);
}

static void a_format_prints_and_reads(void) {
  struct {
    uint64_t timestamp;
    int8_t trim;
    float gain[2];
    char name[4];
    bool is_on;
  } value;
  const char *format = "timestamp:%" PRIu64 ",trim:%hhd,gain[0]:%.1hf,gain[1]:%hf,name:%4s,is_on:%hhb";
  const char *text = "timestamp:7,trim:-128,gain[0]:0.5,gain[1]:2.000000,name:four,is_on:1";
  char printed[100];
  FILE *stream = fmemopen(printed, sizeof printed, "w");
  CHECK(orb_sscanf(text, format, &value) == 0 && value.trim == -128 && value.gain[1] == 2 && value.is_on);
  CHECK(orb_fprintf(stream, format, &value) == (int)strlen(text) && fclose(stream) == 0 && strcmp(printed, text) == 0);
  FAILS(orb_sscanf("timestamp:7,trim:128", format, &value), EINVAL);
}

/* NuttX's <stdio.h> brings <stdarg.h>. */
static int first_of(int count, ...) {
  va_list rest;
  va_start(rest, count);
  int first = va_arg(rest, int);
  va_end(rest);
  return first;
}

static void members_keep_their_names(void) {
#ifdef __cplusplus
  std::ifstream file("/dev/null");
  file.close();
  CHECK(Reactor().poll() == 1 && Reactor().poll(0, 0, 0, 0) == 4 && ::poll(nullptr, 0, 0) == 0);
#endif
#if defined(__cplusplus) && !defined(_FORTIFY_SOURCE)
  CHECK(Reactor().poll(0, 0, 0) == 3);
#elif !defined(_FORTIFY_SOURCE)
  struct reactor reactor = {.poll = 1, .close = 2};
  CHECK(reactor.poll + reactor.close == 3);
#endif
  /* The system's poll() would find a handle readable. */
  int subscriber = opened(orb_subscribe(ORB_ID(tiny)));
  CHECK(events_of(subscriber, POLLIN, 0) == 0 && close(subscriber) == 0);
}

int main(void) {
  arrives(ORB_ID(partial), sizeof(struct hidden));
  arrives(ORB_ID(formatless), sizeof(struct hidden));
  arrives(ORB_ID(printed), sizeof(struct hidden));
  arrives(ORB_ID(tight), sizeof(struct tight));
  arrives(ORB_ID(tiny), 3);
  arrives(ORB_ID(gapped), 2);
  padding_is_no_field();
  a_standard_topic_is_found_by_name();
  arrives(ORB_ID(sensor_gnss_satellite), sizeof(struct sensor_gnss_satellite));
  an_uncalibrated_topic_takes_either_struct();
  a_first_sample_has_its_biases();
  a_format_prints_and_reads();
  CHECK(first_of(2, OK, ERROR) == 0);
  members_keep_their_names();
  return 0;
}
