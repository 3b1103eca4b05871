/* What the macros of uORB.h learn from the compiler about a program's structs. Programs do not use it. */

#ifndef ORBUS_UORB_TYPES_H
#define ORBUS_UORB_TYPES_H

#include <nuttx/uorb.h>
#include <stddef.h>

#define ORB_SECOND_OF(first, second, ...) second
#define ORB_SECOND(...) ORB_SECOND_OF(__VA_ARGS__)

/* ---- Biases ---- */

/* NuttX has two structs for `sensor_accel_uncal` and its like, so only a pointer's type tells which one is meant. */
#ifdef __cplusplus
extern "C++" {
template <typename T> T *orb_pointer(const T *);
void orb_pointer(...);
template <typename Pointer> struct orb_biases { static const bool has = false; };
template <> struct orb_biases<struct sensor_accel_uncal *> { static const bool has = true; };
template <> struct orb_biases<struct sensor_gyro_uncal *> { static const bool has = true; };
template <> struct orb_biases<struct sensor_mag_uncal *> { static const bool has = true; };
}
#define ORB_HAS_BIASES(...) (orb_biases<decltype(orb_pointer(__VA_ARGS__))>::has)
#else
#define ORB_BIASED(tag) struct tag *: 1, const struct tag *: 1
#define ORB_HAS_BIASES(...) \
  (__extension__ _Generic((__VA_ARGS__), ORB_BIASED(sensor_accel_uncal), ORB_BIASED(sensor_gyro_uncal), \
                          ORB_BIASED(sensor_mag_uncal), default: 0))
#endif

/* For the first of four arguments. The commas of a compound literal make more of them, and its text names its type. */
#define ORB_FIRST_HAS_BIASES(...) ORB_ASK_IF_FOUR(__VA_ARGS__, ORB_ASK, ~)
#define ORB_ASK(data) ~, ORB_HAS_BIASES(data)
#define ORB_ASK_IF_FOUR(data, second, third, fourth, next, ...) \
  ORB_SECOND(next(data), !!__builtin_strstr(#data, "_uncal"), ~)

/* ---- Padding ---- */

/* ORB_CLEAR_PADDING tells padding from a field that the format leaves out. It gets bytes that are not 0, and clears
 * the padding. It may clear some bytes of a field too, but never all. */
#ifdef __has_builtin
#if __has_builtin(__builtin_clear_padding)
#define ORB_CLEAR_PADDING(structure, bytes) __builtin_clear_padding((__typeof__(structure) *)bytes);
#endif
#endif

/* Without that, a static object serves whose fields are all set, as its padding is 0. */
#if !defined(ORB_CLEAR_PADDING) && defined(__clang__)
#define ORB_QUIETLY(...) \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"") \
  _Pragma("clang diagnostic ignored \"-Wint-conversion\"") __VA_ARGS__ _Pragma("clang diagnostic pop")
#ifdef __cplusplus
extern "C++" {
struct orb_one {
  template <typename T, typename = char[__is_scalar(T) ? 1 : -1]> operator T() const {
    T one;
    __builtin_memset(&one, 1, sizeof one);
    return one;
  }
};

/* Sets as many scalars as there are indices. `set` is declared only if the struct has that many. */
ORB_QUIETLY(template <typename, size_t... Index> struct orb_ones {
  template <typename T> static auto set(void *bytes) -> decltype(T{((void)Index, orb_one())...}, 'y') {
    static const T marked{((void)Index, orb_one())...};
    return __builtin_memcpy(bytes, &marked, sizeof marked), 'y';
  }
  template <typename T> static int set(...) { return 0; }
};)

/* A binary search for the number of scalars. */
template <typename T, size_t Least, size_t Most> struct orb_scalars {
  static const size_t middle = (Least + Most + 1) / 2;
  static const bool fits = sizeof(__make_integer_seq<orb_ones, size_t, middle>::template set<T>(nullptr)) == 1;
  static const size_t count = orb_scalars<T, (fits ? middle : Least), (fits ? Most : middle - 1)>::count;
};
template <typename T, size_t Count> struct orb_scalars<T, Count, Count> { static const size_t count = Count; };

template <typename T> void orb_clear_padding(void *bytes) {
  struct wrapped { T value; };
  /* The search takes time, and may miss bit-fields. A constructor hides the fields. */
  const size_t most = sizeof(T) <= 4096 ? sizeof(T) + 1 : 0, count = orb_scalars<wrapped, 0, most>::count;
  if (count > 0 && count < most) __make_integer_seq<orb_ones, size_t, count>::template set<wrapped>(bytes);
}
}
#define ORB_CLEAR_PADDING(structure, bytes) orb_clear_padding<structure>(bytes);
#else
#define ORB_8_TIMES(...) \
  __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define ORB_CLEAR_PADDING(structure, bytes) \
  ORB_QUIETLY(static const __typeof__(structure) orb_marked = \
                {ORB_8_TIMES(ORB_8_TIMES(ORB_8_TIMES(ORB_8_TIMES(-1))))}; \
              if (sizeof orb_marked <= 4096) __builtin_memcpy(bytes, &orb_marked, sizeof orb_marked);)
#endif
#endif

#ifdef ORB_CLEAR_PADDING
#define ORB_PADDING_OF(name) orb_clear_padding_##name
#define ORB_DEFINE_PADDING(name, structure) \
  static void orb_clear_padding_##name(void *orb_bytes) { ORB_CLEAR_PADDING(structure, orb_bytes) }
#else
#define ORB_PADDING_OF(name) NULL
#define ORB_DEFINE_PADDING(name, structure)
#endif

#endif
