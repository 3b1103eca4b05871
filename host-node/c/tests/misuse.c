/* Bad descriptors, sizes and pointers, and descriptors that are closed or reused. */

#include "check.h"
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

DEFINE_COUNT(topic)
DEFINE_COUNT(raced)

static struct count sample;
static struct orb_state state;
static orb_info_t info;
static unsigned number;
static bool updated;

static void is_no_handle(int fd) {
  FAILS(orb_publish(ORB_ID(topic), fd, &sample), EBADF);
  FAILS(orb_publish_multi(fd, &sample, sizeof sample), EBADF);
  FAILS(orb_copy(ORB_ID(topic), fd, &sample), EBADF);
  FAILS(orb_copy_multi(fd, &sample, sizeof sample), EBADF);
  FAILS(orb_check(fd, &updated), EBADF);
  FAILS(orb_get_state(fd, &state), EBADF);
  FAILS(orb_get_events(fd, &number), EBADF);
  FAILS(orb_get_info(fd, &info), EBADF);
  FAILS(orb_get_interval(fd, &number), EBADF);
  FAILS(orb_set_frequency(fd, 1), EBADF);
  FAILS(orb_set_batch_interval(fd, 1), EBADF);
  FAILS(orb_flush(fd), EBADF);
  FAILS(orb_ioctl(fd, SNIOC_SELFTEST, 0), EBADF);
  FAILS(orb_ioctl(fd, 1, 0), EBADF);
  FAILS(orb_pollable_fd(fd), EBADF);
  FAILS(orb_close(fd), EBADF);
}

static void descriptors(void) {
  int others[] = {-1, INT_MIN, INT_MAX, STDERR_FILENO, 999, opened(orb_subscribe(ORB_ID(topic)))};
  CHECK(orb_close(others[5]) == 0);
  for (int at = 0; at < 6; at++) is_no_handle(others[at]);
  CHECK(fcntl(STDERR_FILENO, F_GETFD) >= 0 && strstr(orb_last_error(), "no open handle"));
}

static void arguments(void) {
  int advertiser = opened(orb_advertise(ORB_ID(topic), NULL)), subscriber = opened(orb_subscribe(ORB_ID(topic)));
  struct orb_metadata nameless = {.o_size = 8}, empty = {.o_name = "empty"}, other = {.o_name = "topic", .o_size = 8};
  int beyond = 64, negative = -2;
  char small[8] = {0}, large[40] = {0};
  send_value(ORB_ID(topic), advertiser, 5);

  FAILS(orb_subscribe(NULL), EINVAL);
  FAILS(orb_advertise(NULL, NULL), EINVAL);
  FAILS(orb_exists(NULL, 0), EINVAL);
  FAILS(orb_group_count(NULL), EINVAL);
  FAILS(orb_open(NULL, 0, 0), EINVAL);
  CHECK(orb_get_meta(NULL) == NULL && errno == EINVAL && orb_get_meta("absent") == NULL && errno == ENOENT);
  FAILS(orb_publish(NULL, advertiser, &sample), EINVAL);
  FAILS(orb_publish(ORB_ID(topic), advertiser, NULL), EINVAL);
  FAILS(orb_copy(NULL, subscriber, &sample), EINVAL);
  FAILS(orb_copy(ORB_ID(topic), subscriber, NULL), EINVAL);
  FAILS(orb_check(subscriber, NULL), EINVAL);
  FAILS(orb_get_state(subscriber, NULL), EINVAL);
  FAILS(orb_get_events(subscriber, NULL), EINVAL);
  FAILS(orb_get_info(subscriber, NULL), EINVAL);
  FAILS(orb_get_frequency(subscriber, NULL), EINVAL);
  FAILS(orb_ioctl(subscriber, SNIOC_GET_STATE, 0), EINVAL);
  FAILS(orb_fprintf(stdout, NULL, &sample), EINVAL);
  FAILS(orb_loop_init(NULL, ORB_EPOLL_TYPE), EINVAL);
  FAILS(orb_loop_run(&(struct orb_loop_s){0}), EINVAL);
  FAILS(orb_loop_exit_async(&(struct orb_loop_s){0}), EINVAL);
  FAILS(orb_handle_start(NULL, NULL), EINVAL);

  FAILS(orb_publish_multi(advertiser, large, 0), EINVAL);
  FAILS(orb_publish_multi(advertiser, large, sizeof sample + 1), EINVAL);
  FAILS(orb_publish_multi(advertiser, large, -sizeof sample), EINVAL);
  FAILS(orb_publish(ORB_ID(topic), advertiser, small), EINVAL);
  FAILS(orb_advertise_with(ORB_ID(topic), small, NULL, 0, NULL, false), EINVAL);
  FAILS(orb_fprintf(stdout, ORB_ID(topic)->o_format, small), EINVAL);
  FAILS(orb_copy_multi(subscriber, large, sizeof sample - 1), EINVAL);
  FAILS(orb_copy(&other, subscriber, large), EINVAL);
  FAILS(orb_copy(ORB_ID(topic), subscriber, small), EINVAL);
  CHECK(strcmp(orb_last_error(), "the struct of `topic` has 16 bytes, not 8") == 0);

  FAILS(orb_subscribe(&nameless), EINVAL);
  FAILS(orb_subscribe(&empty), EINVAL);
  FAILS(orb_subscribe_multi(ORB_ID(topic), 256), EINVAL);
  FAILS(orb_advertise_multi(ORB_ID(topic), NULL, &beyond), EINVAL);
  FAILS(orb_advertise_multi(ORB_ID(topic), NULL, &negative), EINVAL);
  FAILS(orb_advertise_queue(ORB_ID(topic), NULL, 65537), EINVAL);
  FAILS(orb_subscribe(&other), EPROTOTYPE);
  CHECK(orb_get_meta("topic") == ORB_ID(topic));
  FAILS(orb_open("absent", 0, O_RDONLY), ENOENT);
  FAILS(orb_open("topic", 1, O_RDONLY), ENOENT);
  FAILS(orb_ioctl(subscriber, 1, 0), ENOTTY);
  FAILS(orb_publish(ORB_ID(topic), subscriber, &sample), EBADF);
  FAILS(orb_copy(ORB_ID(topic), advertiser, &sample), EBADF);

  CHECK(copy_value(ORB_ID(topic), subscriber) == 5);
  close_both(advertiser, subscriber);
}

static void close_ends_a_handle(void) {
  int advertiser = opened(orb_advertise(ORB_ID(topic), NULL));
  CHECK(close(advertiser) == 0 && orb_group_count(ORB_ID(topic)) == 0);
  is_no_handle(advertiser);
}

static void a_number_that_is_reused_unnoticed_is_the_new_files(void) {
  int ends[2], advertiser = opened(orb_advertise(ORB_ID(topic), NULL));
  CHECK(pipe(ends) == 0 && dup2(ends[0], advertiser) == advertiser && write(ends[1], "", 1) == 1);
  CHECK(events_of(advertiser, POLLIN, 0) == POLLIN && orb_group_count(ORB_ID(topic)) == 0);
  FAILS(orb_close(advertiser), EBADF);
  CHECK(close(advertiser) == 0);

  advertiser = opened(orb_advertise(ORB_ID(topic), NULL));
  CHECK(syscall(SYS_close, advertiser) == 0 && orb_subscribe(ORB_ID(topic)) == advertiser);
  CHECK(orb_group_count(ORB_ID(topic)) == 0 && orb_close(advertiser) == 0 && close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void *use_until_closed(void *fd) {
  struct count own = {1, 1};
  for (int round = 0; round < 200; round++) {
    if (orb_publish(ORB_ID(raced), *(int *)fd, &own) < 0 || orb_copy(ORB_ID(raced), *(int *)fd, &own) < 0) {
      CHECK(errno == EBADF || errno == ENODATA);
    }
    CHECK(own.timestamp == 1 && own.value == 1);
  }
  return NULL;
}

static void threads_share_a_handle_that_is_closed_meanwhile(void) {
  CHECK(orb_close(orb_subscribe(ORB_ID(raced))) == 0);
  for (int round = 0; round < 10; round++) {
    int both = opened(orb_open("raced", 0, O_RDWR));
    pthread_t one = start(use_until_closed, &both), other = start(use_until_closed, &both);
    use_until_closed(&both);
    CHECK(orb_close(both) == 0 && join(one) == join(other));
  }
}

static void a_forked_child_opens_its_own_handles(void) {
  int subscriber = opened(orb_subscribe(ORB_ID(topic))), status;
  pid_t child = fork();
  if (child == 0) {
    CHECK(close(subscriber) == 0);
    send_value(ORB_ID(topic), opened(orb_advertise(ORB_ID(topic), NULL)), 8);
    execlp("true", "true", (char *)NULL);
  }
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  CHECK(await_value(ORB_ID(topic), subscriber) == 8 && orb_close(subscriber) == 0);
}

static bool is_done;

static void *publish_until_done(void *fd) {
  while (!__atomic_load_n(&is_done, __ATOMIC_SEQ_CST)) send_value(ORB_ID(raced), *(int *)fd, 1);
  return NULL;
}

static void a_child_closes_a_handle_that_was_in_use(void) {
  int advertiser = opened(orb_advertise(ORB_ID(raced), NULL)), status;
  pthread_t thread = start(publish_until_done, &advertiser);
  for (volatile int round = 0; round < 6; round++) {
    pid_t child = round % 2 ? vfork() : fork();
    if (child == 0) {
      alarm(PATIENCE / 1000);
      if (close(advertiser) == 0) execlp("true", "true", (char *)NULL);
      _exit(1);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  __atomic_store_n(&is_done, true, __ATOMIC_SEQ_CST);
  CHECK(join(thread) == NULL && orb_close(advertiser) == 0);
}

int main(void) {
  descriptors();
  arguments();
  close_ends_a_handle();
  a_number_that_is_reused_unnoticed_is_the_new_files();
  threads_share_a_handle_that_is_closed_meanwhile();
  a_forked_child_opens_its_own_handles();
  a_child_closes_a_handle_that_was_in_use();
  return 0;
}
