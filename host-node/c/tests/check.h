/* What the test programs share. Each runs on a bus of its own. */

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <uORB/uORB.h>

/* Only a test that fails waits this many milliseconds. */
#define PATIENCE 20000

static inline void fail(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: %s is false; the last error: %s\n", file, line, condition, orb_last_error());
  exit(1);
}

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define FAILS(call, number) CHECK((errno = 0, (call) == -1 && errno == (number)))

struct count {
  uint64_t timestamp;
  int32_t value;
};

#define DEFINE_COUNT(name) ORB_DEFINE(name, struct count, "timestamp:%" PRIu64 ",value:%" PRId32)

static inline int opened(int fd) {
  CHECK(fd >= 0);
  return fd;
}

static inline void send_value(orb_id_t topic, int fd, int value) {
  struct count sample = {orb_absolute_time(), value};
  CHECK(orb_publish(topic, fd, &sample) == 0);
}

static inline int copy_value(orb_id_t topic, int fd) {
  struct count sample;
  CHECK(orb_copy(topic, fd, &sample) == 0);
  return sample.value;
}

static inline bool is_updated(int fd) {
  bool updated;
  CHECK(orb_check(fd, &updated) == 0);
  return updated;
}

static inline int events_of(int fd, short wanted, int timeout) {
  struct pollfd one = {fd, wanted, -1};
  int ready = poll(&one, 1, timeout);
  CHECK(ready == (one.revents != 0));
  return one.revents;
}

static inline int await_value(orb_id_t topic, int fd) {
  CHECK(events_of(fd, POLLIN, PATIENCE) == POLLIN);
  return copy_value(topic, fd);
}

static inline void close_both(int one, int other) { CHECK(orb_close(one) == 0 && orb_close(other) == 0); }

static inline pthread_t start(void *(*run)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, run, argument) == 0);
  return thread;
}

static inline void *join(pthread_t thread) {
  void *result;
  CHECK(pthread_join(thread, &result) == 0);
  return result;
}
