/* orbus for C and C++, with the interface of NuttX's uORB. docs/c.md is the manual.
 *
 * A call that fails gives -1 (or NULL) and sets errno, and orb_last_error() names the cause.
 * Times are in microseconds. Any thread may use any handle. */

#ifndef ORBUS_UORB_H
#define ORBUS_UORB_H

#include <nuttx/uorb.h>
#include <uORB/types.h>

/* Programs for NuttX count on its headers to bring more than Linux's do. */
#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/types.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls that end in `_within` take the size of the caller's object, as far as the compiler knows it, and refuse one
 * that is too small. */
#define ORB_ROOM(...) __builtin_object_size((__VA_ARGS__), 0)

/* ---- Topics ---- */

/* Once it has opened a handle, it must stay in place. */
struct orb_metadata {
  const char *o_name;
  uint16_t o_size;
  const char *o_format;

  /* For `sensor_accel_uncal` and its like: the same topic, as the struct with the biases. Else NULL. */
  const struct orb_metadata *o_with_biases;

  /* The rest is for the library. */
  uint16_t o_alignment;
  void (*o_clear_padding)(void *structure);
  const uint8_t *o_schema;
  uint32_t o_schema_size, o_queue, o_depth, o_retention, o_expiry;
};

typedef const struct orb_metadata *orb_id_t;
typedef uint64_t orb_abstime;
typedef struct sensor_device_info_s orb_info_t;

struct orb_object {
  orb_id_t meta;
  int instance;
};

#define ORB_ID(name) (&g_orb_##name)

#ifdef __cplusplus
#define ORB_EXTERN extern "C"
#else
#define ORB_EXTERN extern
#endif
#define ORB_DECLARE(name) ORB_EXTERN const struct orb_metadata g_orb_##name

/* Older code passes a print function in place of the format. */
#ifdef __cplusplus
extern "C++" {
constexpr const char *orb_format_of(const char *format) { return format; }
template <typename Result, typename... Arguments> constexpr const char *orb_format_of(Result (*)(Arguments...)) {
  return nullptr;
}
}
#else
#define orb_format_of(format) __extension__ _Generic((format), char *: (format), const char *: (format), default: NULL)
#endif

/* Defines a topic, in one source file. The format names the struct's fields in order, as in
 * "timestamp:%" PRIu64 ",x:%hf". It may be NULL, or end early. */
#define ORB_DEFINE(name, structure, format) \
  typedef char orb_struct_must_be_under_64_kib_##name[sizeof(structure) <= UINT16_MAX ? 1 : -1]; \
  ORB_DEFINE_PADDING(name, structure) \
  const struct orb_metadata g_orb_##name = { \
    #name, sizeof(structure), orb_format_of(format), NULL, __alignof__(structure), ORB_PADDING_OF(name), \
    NULL, 0, 0, 0, 0, 0};

/* For `orbus msg gen --c`. Any number of source files may have it. */
#define ORB_DEFINE_GENERATED(name, tag, queue, retention, expiry) \
  ORB_DECLARE(name) __attribute__((weak)); \
  const struct orb_metadata g_orb_##name = { \
    #name, sizeof(struct tag), orb_format_##tag, NULL, 0, NULL, orb_schema_##tag, sizeof orb_schema_##tag, \
    queue, 0, retention, expiry};

#define ORB_META_FOR(meta, ...) orb_meta_for(meta, ORB_HAS_BIASES(__VA_ARGS__))
#define ORB_META_FOR_FIRST(meta, ...) orb_meta_for(meta, ORB_FIRST_HAS_BIASES(__VA_ARGS__))
static inline orb_id_t orb_meta_for(orb_id_t meta, bool has_biases) {
  return has_biases && meta && meta->o_with_biases ? meta->o_with_biases : meta;
}

/* 0 if the instance has an advertiser, on any node. */
int orb_exists(const struct orb_metadata *meta, int instance);

/* How many instances have an advertiser. */
int orb_group_count(const struct orb_metadata *meta);

/* A topic that this program has used, a standard one, or one on the bus. The name may end in an instance. */
const struct orb_metadata *orb_get_meta(const char *name);

/* Forgets the sample that persists on an instance. */
int orb_unlink_multi(const struct orb_metadata *meta, int instance);
static inline int orb_unlink(const struct orb_metadata *meta) { return orb_unlink_multi(meta, 0); }

/* ---- Advertising ---- */

/* `data` is published unless it is NULL. A queue size of 0 is the topic's own.
 * If `instance` is NULL or points to -1, this takes the next free one, alone, and stores its number. */
int orb_advertise_within(const struct orb_metadata *meta, const void *data, size_t room, int *instance,
                         unsigned queue_size, const orb_info_t *info, bool persists);
#define orb_advertise_with(meta, data, ...) orb_advertise_within(meta, data, ORB_ROOM(data), __VA_ARGS__)

static inline int orb_advertise_multi_queue_info(const struct orb_metadata *meta, const void *data, int *instance,
                                                 unsigned queue_size, const orb_info_t *info) {
  return orb_advertise_with(meta, data, instance, queue_size, info, false);
}

/* The newest sample of a topic that persists outlives its advertiser, and is the first that a new subscriber gets. */
static inline int orb_advertise_multi_queue_persist_info(const struct orb_metadata *meta, const void *data,
                                                         int *instance, unsigned queue_size, const orb_info_t *info) {
  return orb_advertise_with(meta, data, instance, queue_size, info, true);
}

static inline int orb_advertise_multi_queue_persist(const struct orb_metadata *meta, const void *data, int *instance,
                                                    unsigned queue_size) {
  return orb_advertise_with(meta, data, instance, queue_size, NULL, true);
}

static inline int orb_advertise_multi_queue(const struct orb_metadata *meta, const void *data, int *instance,
                                            unsigned queue_size) {
  return orb_advertise_with(meta, data, instance, queue_size, NULL, false);
}

static inline int orb_advertise_multi(const struct orb_metadata *meta, const void *data, int *instance) {
  return orb_advertise_multi_queue(meta, data, instance, 0);
}

static inline int orb_advertise_queue(const struct orb_metadata *meta, const void *data, unsigned queue_size) {
  int first = 0;
  return orb_advertise_multi_queue(meta, data, &first, queue_size);
}

static inline int orb_advertise(const struct orb_metadata *meta, const void *data) {
  return orb_advertise_queue(meta, data, 0);
}

#define orb_advertise(meta, ...) orb_advertise(ORB_META_FOR(meta, __VA_ARGS__), __VA_ARGS__)
#define orb_advertise_queue(meta, ...) orb_advertise_queue(ORB_META_FOR_FIRST(meta, __VA_ARGS__, ~, ~), __VA_ARGS__)
#define orb_advertise_multi(meta, ...) orb_advertise_multi(ORB_META_FOR_FIRST(meta, __VA_ARGS__, ~, ~), __VA_ARGS__)
#define orb_advertise_multi_queue(meta, ...) \
  orb_advertise_multi_queue(ORB_META_FOR_FIRST(meta, __VA_ARGS__, ~), __VA_ARGS__)
#define orb_advertise_multi_queue_persist(meta, ...) \
  orb_advertise_multi_queue_persist(ORB_META_FOR_FIRST(meta, __VA_ARGS__, ~), __VA_ARGS__)
#define orb_advertise_multi_queue_info(meta, ...) \
  orb_advertise_multi_queue_info(ORB_META_FOR_FIRST(meta, __VA_ARGS__), __VA_ARGS__)
#define orb_advertise_multi_queue_persist_info(meta, ...) \
  orb_advertise_multi_queue_persist_info(ORB_META_FOR_FIRST(meta, __VA_ARGS__), __VA_ARGS__)

/* ---- Subscribing, opening and closing ---- */

int orb_subscribe_multi(const struct orb_metadata *meta, unsigned instance);

/* Its samples do not end a poll(), which finds them when something else has. */
int orb_subscribe_multi_nonwakeup(const struct orb_metadata *meta, unsigned instance);

static inline int orb_subscribe(const struct orb_metadata *meta) { return orb_subscribe_multi(meta, 0); }
static inline int orb_subscribe_nonwakeup(const struct orb_metadata *meta) {
  return orb_subscribe_multi_nonwakeup(meta, 0);
}
#define orb_subscribe_wakeup orb_subscribe
#define orb_subscribe_multi_wakeup orb_subscribe_multi

/* Opens an instance that the bus has: O_RDONLY subscribes, O_WRONLY advertises, and O_RDWR does both.
 * With none of them the handle only observes, until it is first used to read.
 * A name such as "left/sensor_accel" addresses one node, which may come later. */
int orb_open(const char *name, int instance, int flags);

/* O_RDONLY is 0 on Linux, so only its name tells it from no access mode. */
#define orb_open(name, instance, flags) \
  orb_open(name, instance, (flags) | (__builtin_strstr(#flags, "O_RDONLY") ? 1 << 30 : 0))

int orb_close(int fd);
static inline int orb_unadvertise(int fd) { return orb_close(fd); }
static inline int orb_unsubscribe(int fd) { return orb_close(fd); }

/* ---- Samples ---- */

int orb_publish_within(const struct orb_metadata *meta, int fd, const void *data, size_t room);
int orb_copy_within(const struct orb_metadata *meta, int fd, void *buffer, size_t room);

static inline int orb_publish(const struct orb_metadata *meta, int fd, const void *data) {
  return orb_publish_within(meta, fd, data, SIZE_MAX);
}

/* Gives the oldest unread sample. With none, it fails with ENODATA, but a topic that persists repeats the last. */
static inline int orb_copy(const struct orb_metadata *meta, int fd, void *buffer) {
  return orb_copy_within(meta, fd, buffer, SIZE_MAX);
}

#define orb_publish(meta, fd, ...) \
  orb_publish_within(ORB_META_FOR(meta, __VA_ARGS__), fd, (__VA_ARGS__), ORB_ROOM(__VA_ARGS__))
#define orb_copy(meta, fd, ...) \
  orb_copy_within(ORB_META_FOR(meta, __VA_ARGS__), fd, (__VA_ARGS__), ORB_ROOM(__VA_ARGS__))

ssize_t orb_publish_structs(int fd, const void *data, size_t len, bool has_biases);
ssize_t orb_copy_structs(int fd, void *buffer, size_t len, bool has_biases);

/* Publishes a whole number of structs as one burst, and gives `len`. */
static inline ssize_t orb_publish_multi(int fd, const void *data, size_t len) {
  return orb_publish_structs(fd, data, len, false);
}

/* Copies as many samples as are waiting and fit, and gives their bytes. */
static inline ssize_t orb_copy_multi(int fd, void *buffer, size_t len) {
  return orb_copy_structs(fd, buffer, len, false);
}

#define orb_publish_multi(fd, ...) orb_publish_structs(fd, __VA_ARGS__, ORB_FIRST_HAS_BIASES(__VA_ARGS__, ~, ~))
#define orb_copy_multi(fd, ...) orb_copy_structs(fd, __VA_ARGS__, ORB_FIRST_HAS_BIASES(__VA_ARGS__, ~, ~))

/* Advertises a topic that persists unless `*fd` is above 0, and publishes. If `fd` is NULL, it then unadvertises. */
static inline int orb_publish_auto(const struct orb_metadata *meta, int *fd, const void *data, int *instance) {
  int opened;
  if (fd && *fd > 0) return orb_publish(meta, *fd, data);
  opened = orb_advertise_multi_queue_persist(meta, data, instance, 0);
  if (opened < 0) return -1;
  if (!fd) return orb_unadvertise(opened);
  *fd = opened;
  return 0;
}

#define orb_publish_auto(meta, fd, ...) orb_publish_auto(ORB_META_FOR_FIRST(meta, __VA_ARGS__, ~, ~), fd, __VA_ARGS__)

/* Whether a sample is waiting. */
int orb_check(int fd, bool *updated);

/* How many samples this subscriber has lost so far. uORB has no such call. */
int orb_get_missed(int fd, uint64_t *missed);

/* ---- Demand, state and requests ---- */

/* What all subscribers ask for together, on all nodes. */
struct orb_state {
  uint32_t max_frequency;
  uint32_t min_batch_interval;
  uint32_t queue_size;
  uint32_t nsubscribers;
  uint64_t generation; /* How many samples there have been. */
};

#define ORB_EVENT_FLUSH_COMPLETE SENSOR_EVENT_FLUSH_COMPLETE

/* Either of these ends POLLPRI. */
int orb_get_state(int fd, struct orb_state *state);
int orb_get_events(int fd, unsigned *events);

/* A subscriber sets its own wish, or 0 for none. A getter gives the most that any subscriber asks for. */
int orb_set_interval(int fd, unsigned interval);
int orb_get_interval(int fd, unsigned *interval);
int orb_set_frequency(int fd, unsigned frequency);
int orb_get_frequency(int fd, unsigned *frequency);
int orb_set_batch_interval(int fd, unsigned batch_interval);
int orb_get_batch_interval(int fd, unsigned *batch_interval);

/* These ask the advertiser, on any node, and wait up to 5 s for it. <nuttx/sensors/ioctl.h> has the commands. */
int orb_get_info(int fd, orb_info_t *info);
int orb_flush(int fd);
int orb_ioctl(int fd, int cmd, unsigned long arg);

/* ---- Waiting ---- */

/* poll() and close() for handles and other descriptors alike. POLLIN means a sample. POLLPRI means that a flush is
 * complete or, to an advertiser, that the state has changed. */
int orb_poll(struct pollfd *fds, nfds_t count, int timeout);
int orb_close_any(int fd);
#ifdef _GNU_SOURCE
int orb_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask);
#endif

#ifndef ORB_NO_REDIRECTS
/* This renames the symbols, and so leaves members of these names alone. g++ needs a declaration after it. */
#pragma redefine_extname close orb_close_any
int close(int fd);
#if !defined(__OPTIMIZE__) || !defined(_FORTIFY_SOURCE) || _FORTIFY_SOURCE == 0
#pragma redefine_extname poll orb_poll
int poll(struct pollfd *fds, nfds_t count, int timeout);
#elif defined(__cplusplus)
/* A fortified poll() is inline, and has no symbol to rename. Members rarely have three arguments. */
#define ORB_POLL_NAME() ~, orb_poll
#define ORB_POLL_IF_THREE(first, second, third, next, ...) ORB_SECOND(next(), poll, ~)
#define poll(...) ORB_POLL_IF_THREE(__VA_ARGS__, ORB_POLL_NAME, ~, ~, ~)(__VA_ARGS__)
#else
#define poll orb_poll
#endif
#ifdef _GNU_SOURCE
#define ppoll orb_ppoll
#endif
#endif

/* A descriptor for epoll, select or libuv, which is readable while the handle has POLLIN or POLLPRI.
 * It belongs to the handle: do not read or close it. */
int orb_pollable_fd(int fd);

enum orb_loop_type_e { ORB_EPOLL_TYPE };

struct orb_handle_s;
typedef int (*orb_datain_cb_t)(struct orb_handle_s *handle, void *arg);
typedef orb_datain_cb_t orb_dataout_cb_t, orb_eventpri_cb_t, orb_eventerr_cb_t;

struct orb_handle_s {
  int events;
  int fd;
  void *arg;
  orb_datain_cb_t datain_cb;
  orb_dataout_cb_t dataout_cb;
  orb_eventpri_cb_t eventpri_cb;
  orb_eventerr_cb_t eventerr_cb;
};

struct orb_loop_s {
  int is_open;
  int fd;
};

int orb_loop_init(struct orb_loop_s *loop, enum orb_loop_type_e type);

/* Runs callbacks until orb_loop_exit_async(), which another thread or a signal handler may call. */
int orb_loop_run(struct orb_loop_s *loop);
int orb_loop_exit_async(struct orb_loop_s *loop);
int orb_loop_deinit(struct orb_loop_s *loop);

/* `fd` is a handle or any other descriptor. A callback is called for as long as its event lasts. */
int orb_handle_init(struct orb_handle_s *handle, int fd, int events, void *arg, orb_datain_cb_t datain_cb,
                    orb_dataout_cb_t dataout_cb, orb_eventpri_cb_t pri_cb, orb_eventerr_cb_t err_cb);
int orb_handle_start(struct orb_loop_s *loop, struct orb_handle_s *handle);
int orb_handle_stop(struct orb_loop_s *loop, struct orb_handle_s *handle);

/* ---- Time and text ---- */

/* CLOCK_MONOTONIC. */
orb_abstime orb_absolute_time(void);
static inline orb_abstime orb_elapsed_time(const orb_abstime *then) { return orb_absolute_time() - *then; }

/* Why this thread's last failed call failed. uORB has no such call. */
const char *orb_last_error(void);

/* Print and read a struct as its format says. */
int orb_fprintf_within(FILE *stream, const char *format, const void *data, size_t room);
int orb_sscanf(const char *buf, const char *format, void *data);

/* The format of `o_with_biases`, if this is the format of a topic that has it. */
const char *orb_format_with_biases(const char *format);
#define ORB_FORMAT_FOR(format, ...) (ORB_HAS_BIASES(__VA_ARGS__) ? orb_format_with_biases(format) : (format))

#define orb_fprintf(stream, format, ...) \
  orb_fprintf_within(stream, ORB_FORMAT_FOR(format, __VA_ARGS__), (__VA_ARGS__), ORB_ROOM(__VA_ARGS__))
#define orb_sscanf(buf, format, ...) orb_sscanf(buf, ORB_FORMAT_FOR(format, __VA_ARGS__), __VA_ARGS__)

/* Prints a line with the topic's name and the time to standard output. */
static inline void orb_info_within(const char *format, const char *name, const void *data, size_t room) {
  printf("%s(now:%" PRIu64 "):", name ? name : "", orb_absolute_time());
  orb_fprintf_within(stdout, format, data, room);
  putchar('\n');
}
#define orb_info(format, name, ...) \
  orb_info_within(ORB_FORMAT_FOR(format, __VA_ARGS__), name, (__VA_ARGS__), ORB_ROOM(__VA_ARGS__))

#define ORB_PATH_MAX 272
#define UORB_STORAGE_DIR CONFIG_UORB_STORAGE_DIR

#define ORB_LOG(stream, ...) ((void)fprintf(stream, __VA_ARGS__), (void)fputc('\n', stream))
#define uorbnone(...) ((void)sizeof printf(__VA_ARGS__))
#define uorbpanic(...) ORB_LOG(stderr, __VA_ARGS__)
#define uorberr(...) ORB_LOG(stderr, __VA_ARGS__)
#define uorbwarn(...) ORB_LOG(stderr, __VA_ARGS__)
#define uorbinfo uorbnone
#define uorbdebug uorbnone
#define uorbinfo_raw(...) ORB_LOG(stdout, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
