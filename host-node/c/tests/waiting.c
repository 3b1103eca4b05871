/* poll, epoll and orb_loop, and the state, events and requests that they wait for. */

#define _GNU_SOURCE
#include "check.h"
#include <dirent.h>
#include <signal.h>
#include <sys/epoll.h>

DEFINE_COUNT(topic)

static int advertiser, subscriber, ends[2];

static int open_descriptors(void) {
  DIR *folder = opendir("/proc/self/fd");
  int count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static void poll_mixes_handles_and_other_descriptors(void) {
  struct pollfd fds[] = {{ends[0], POLLIN, 9}, {subscriber, POLLIN | POLLPRI, 9}, {-1, POLLIN, 9}};
  char byte;
  int before = open_descriptors();
  orb_abstime started = orb_absolute_time();
  CHECK(poll(fds, 3, 20) == 0 && orb_elapsed_time(&started) >= 20000 && open_descriptors() == before);
  CHECK(fds[0].revents == 0 && fds[1].revents == 0 && fds[2].revents == 0);
  CHECK(write(ends[1], "", 1) == 1 && poll(fds, 3, -1) == 1 && fds[0].revents == POLLIN && fds[1].revents == 0);
  send_value(ORB_ID(topic), advertiser, 1);
  CHECK(poll(fds, 3, -1) == 2 && fds[0].revents == POLLIN && fds[1].revents == POLLIN);
  CHECK(read(ends[0], &byte, 1) == 1 && ppoll(fds, 3, NULL, NULL) == 1 && fds[0].revents == 0);
  CHECK(events_of(subscriber, POLLPRI, 0) == 0 && copy_value(ORB_ID(topic), subscriber) == 1 && poll(fds, 3, 0) == 0);
}

static void an_advertiser_is_told_of_demand(void) {
  struct orb_state state;
  struct sensor_state_s in_full;
  unsigned number;
  CHECK(events_of(advertiser, POLLIN | POLLPRI, 0) == POLLPRI && events_of(advertiser, POLLPRI, 0) == POLLPRI);
  CHECK(orb_get_state(advertiser, &state) == 0 && state.nsubscribers == 1 && state.max_frequency == 0);
  send_value(ORB_ID(topic), advertiser, 2);
  CHECK(events_of(advertiser, POLLPRI, 0) == 0 && copy_value(ORB_ID(topic), subscriber) == 2);

  int observer = opened(orb_open("topic", 0, 0));
  CHECK(orb_set_frequency(subscriber, 50) == 0 && orb_ioctl(subscriber, SNIOC_BATCH, 100000) == 0);
  CHECK(events_of(advertiser, POLLPRI, PATIENCE) == POLLPRI && orb_get_state(observer, &state) == 0);
  CHECK(state.max_frequency == 50 && state.min_batch_interval == 100000 && state.nsubscribers == 1);
  CHECK(state.queue_size == 8 && state.generation == 2);
  CHECK(orb_get_interval(subscriber, &number) == 0 && number == 20000);
  CHECK(orb_get_frequency(advertiser, &number) == 0 && number == 50);
  CHECK(orb_get_batch_interval(subscriber, &number) == 0 && number == 100000);
  CHECK(!is_updated(observer) && orb_ioctl(advertiser, SNIOC_GET_STATE, (unsigned long)&in_full) == 0);
  CHECK(in_full.nsubscribers == 2 && in_full.nadvertisers == 1 && in_full.esize == sizeof(struct count));
  CHECK(events_of(advertiser, POLLPRI, 0) == 0 && orb_close(observer) == 0 && orb_set_interval(subscriber, 0) == 0);
}

static void requests_are_answered(void) {
  orb_info_t given = {3, 0.5f, 16.0f, 0.25f, 1000, 2000, 10, 20, "part", "maker"}, got;
  int instance = 1, device = opened(orb_advertise_multi_queue_info(ORB_ID(topic), NULL, &instance, 1, &given));
  unsigned events;
  FAILS(orb_flush(device), EINVAL);
  int reader = opened(orb_subscribe_multi(ORB_ID(topic), 1));
  CHECK(orb_get_info(reader, &got) == 0 && memcmp(&got, &given, sizeof got) == 0);
  FAILS(orb_ioctl(reader, SNIOC_SELFTEST, 0), ENOTSUP);
  FAILS(orb_ioctl(reader, ORB_IOCTL_DRIVER(7), 0), ENOTTY);
  FAILS(orb_get_info(subscriber, &got), ENOTSUP);
  for (int at = 0, fds[] = {reader, subscriber}; at < 2; at++) {
    CHECK(orb_flush(fds[at]) == 0 && events_of(fds[at], POLLIN | POLLPRI, PATIENCE) == POLLPRI);
    CHECK(orb_get_events(fds[at], &events) == 0 && events == ORB_EVENT_FLUSH_COMPLETE);
    CHECK(orb_get_events(fds[at], &events) == 0 && events == 0 && events_of(fds[at], POLLPRI, 0) == 0);
  }
  close_both(device, reader);
}

static pid_t sleeper;

static void *poll_forever(void *argument) {
  __atomic_store_n(&sleeper, gettid(), __ATOMIC_SEQ_CST);
  struct pollfd *polled = argument;
  return poll(polled, 1, -1) < 0 && errno == EINTR ? polled : NULL;
}

/* Returns when the thread is asleep in the kernel. */
static pthread_t start_polling(struct pollfd *polled) {
  int before = open_descriptors();
  sleeper = 0;
  pthread_t thread = start(poll_forever, polled);
  while (open_descriptors() == before) usleep(1000);
  for (char state = 0, path[64]; state != 'S'; usleep(1000)) {
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", __atomic_load_n(&sleeper, __ATOMIC_SEQ_CST));
    FILE *file = fopen(path, "r");
    CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1 && fclose(file) == 0);
  }
  return thread;
}

static void ignore(int number) { (void)number; }

static void a_sleeping_poll_ends(void) {
  struct pollfd first = {subscriber, POLLIN, 0}, second = first, closed = {opened(orb_subscribe(ORB_ID(topic))), POLLIN, 0};
  int before = open_descriptors();
  pthread_t thread = start_polling(&first);
  CHECK(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED && open_descriptors() == before);

  signal(SIGUSR1, ignore);
  void *result;
  for (thread = start_polling(&first); pthread_tryjoin_np(thread, &result) != 0; usleep(1000)) pthread_kill(thread, SIGUSR1);
  CHECK(result == &first);

  thread = start_polling(&closed);
  CHECK(orb_close(closed.fd) == 0 && join(thread) == NULL && closed.revents == POLLNVAL);

  thread = start_polling(&first);
  pthread_t other = start_polling(&second);
  send_value(ORB_ID(topic), advertiser, 3);
  CHECK(join(thread) == join(other) && first.revents == POLLIN && second.revents == POLLIN);
  CHECK(copy_value(ORB_ID(topic), subscriber) == 3);
}

static void a_nonwakeup_subscriber_wakes_nobody(void) {
  struct pollfd quiet = {opened(orb_subscribe_nonwakeup(ORB_ID(topic))), POLLIN, 0};
  pthread_t thread = start_polling(&quiet);
  send_value(ORB_ID(topic), advertiser, 4);
  usleep(20000);
  CHECK(pthread_tryjoin_np(thread, NULL) == EBUSY && await_value(ORB_ID(topic), subscriber) == 4);
  CHECK(await_value(ORB_ID(topic), quiet.fd) == 4 && orb_close(quiet.fd) == 0 && join(thread) == NULL);
}

static void epoll_has_a_descriptor(uint32_t mode) {
  int reader = opened(orb_subscribe(ORB_ID(topic))), pollable = opened(orb_pollable_fd(reader)), set = epoll_create1(0);
  struct epoll_event event = {EPOLLIN | mode, {0}};
  struct count sample;
  CHECK(orb_pollable_fd(reader) == pollable && epoll_ctl(set, EPOLL_CTL_ADD, pollable, &event) == 0);
  for (int round = 0; round < 3; round++) {
    CHECK(epoll_wait(set, &event, 1, 0) == 0);
    for (int value = 0; value < 2; value++) send_value(ORB_ID(topic), advertiser, value);
    CHECK(epoll_wait(set, &event, 1, PATIENCE) == 1 && copy_value(ORB_ID(topic), reader) == 0);
    CHECK(epoll_wait(set, &event, 1, PATIENCE) == 1 && await_value(ORB_ID(topic), reader) == 1);
    FAILS(orb_copy(ORB_ID(topic), reader, &sample), ENODATA);
  }
  CHECK(orb_flush(reader) == 0 && epoll_wait(set, &event, 1, PATIENCE) == 1 && orb_close(reader) == 0 && close(set) == 0);
}

static struct orb_loop_s loop;
static char story[8];

static int on_sample(struct orb_handle_s *handle, void *argument) {
  FAILS(orb_loop_run(&loop), EBUSY);
  CHECK(argument == story && copy_value(ORB_ID(topic), handle->fd) == 5);
  strcat(story, "s");
  return orb_flush(handle->fd);
}

static int on_flush(struct orb_handle_s *handle, void *argument) {
  strcat(argument, "f");
  CHECK(orb_handle_stop(&loop, handle) == 0);
  return (int)write(ends[1], "", 1);
}

static int on_pipe(struct orb_handle_s *handle, void *argument) {
  CHECK(read(handle->fd, &(char){0}, 1) == 1);
  strcat(argument, "p");
  return orb_loop_exit_async(&loop);
}

static void *run_loop(void *unused) {
  CHECK(orb_loop_run(&loop) == 0);
  return unused;
}

static void a_loop_takes_handles_while_it_runs(void) {
  struct orb_handle_s topic, pipe;
  int reader = opened(orb_subscribe(ORB_ID(topic)));
  CHECK(orb_loop_init(&loop, ORB_EPOLL_TYPE) == 0);
  CHECK(orb_handle_init(&pipe, ends[0], EPOLLIN, story, on_pipe, NULL, NULL, NULL) == 0);
  CHECK(orb_handle_start(&loop, &pipe) == 0);
  FAILS(orb_handle_start(&loop, &pipe), EEXIST);
  pthread_t thread = start(run_loop, NULL);
  CHECK(orb_handle_init(&topic, reader, EPOLLIN | EPOLLPRI, story, on_sample, NULL, on_flush, NULL) == 0);
  CHECK(orb_handle_start(&loop, &topic) == 0);
  send_value(ORB_ID(topic), advertiser, 5);
  CHECK(join(thread) == NULL && strcmp(story, "sfp") == 0);
  FAILS(orb_handle_stop(&loop, &topic), ENOENT);
  CHECK(orb_loop_deinit(&loop) == 0 && orb_close(reader) == 0);
  FAILS(orb_loop_run(&loop), EINVAL);
}

int main(void) {
  advertiser = opened(orb_advertise_queue(ORB_ID(topic), NULL, 8));
  subscriber = opened(orb_subscribe(ORB_ID(topic)));
  CHECK(pipe(ends) == 0);
  poll_mixes_handles_and_other_descriptors();
  an_advertiser_is_told_of_demand();
  requests_are_answered();
  a_sleeping_poll_ends();
  a_nonwakeup_subscriber_wakes_nobody();
  epoll_has_a_descriptor(0);
  epoll_has_a_descriptor(EPOLLET);
  a_loop_takes_handles_while_it_runs();
  close_both(advertiser, subscriber);
  return 0;
}
