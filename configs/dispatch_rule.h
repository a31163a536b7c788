/* Which calls a set of parameters is for. 'tuner run' and the exported header both go by this. */

/* What is known of a call. Each is above 0, or else unknown. The last three are 1 for no and 2 for
 * yes. */
enum {
  TUNER_M,
  TUNER_N,
  TUNER_K,
  TUNER_NARROW,  /* the less of m and n */
  TUNER_AREA,    /* m n */
  TUNER_VOLUME,  /* m n k */
  TUNER_GRAIN_M, /* the largest power of two that divides m */
  TUNER_GRAIN_N,
  TUNER_BY_ROWS,   /* the layout */
  TUNER_A_BY_ROWS, /* the rows of the operand lie together in memory */
  TUNER_B_BY_ROWS,
  TUNER_FEATURES
};

enum { TUNER_PACKED_BATCHES = 1, TUNER_ALIGNED_BUFFERS = 2, TUNER_VERIFIED_DRIVER_ONLY = 4 };

typedef struct {
  const char* routine; /* "*" for all calls that are to come */
  int is_packed;       /* it is no strided batch with offsets or gaps */
  size_t alignment;    /* of its buffers */
  size_t detail;       /* a hash of its other arguments; 0 if they are not known */
  double features[TUNER_FEATURES];
} tuner_call;

/* A member that is 0 asks for nothing. */
typedef struct {
  int needs_packed;
  size_t alignment;
  size_t detail;
  /* An unknown feature is within any range, but not equal to any one value. */
  double least[TUNER_FEATURES];
  double most[TUNER_FEATURES];
  /* From this volume on, whole tiles may make a product's work only so many times as large. */
  double padded_from;
  size_t tile[3];
  double most_padding;
} tuner_condition;

/* The options have the numbers of the BLAS. */
static inline tuner_call tuner_describe(const char* routine, size_t layout, size_t trans_a,
                                        size_t trans_b, size_t m, size_t n, size_t k) {
  const size_t by_rows = 101, as_it_is = 111;
  const int swaps = trans_a > as_it_is && strcmp(routine, "gemv") == 0; /* m is the result's */
  const size_t sizes[3] = {swaps ? n : m, swaps ? m : n, k};
  tuner_call call;
  double* features = call.features;
  int i;
  memset(&call, 0, sizeof call);
  call.routine = routine;
  call.is_packed = strcmp(routine, "gemmstridedbatched") != 0 && strcmp(routine, "*") != 0;
  for (i = 0; i < 3; ++i) {
    features[i] = TUNER_CAST(double, sizes[i]);
    if (sizes[i])
      features[TUNER_VOLUME] =
          features[i] * (features[TUNER_VOLUME] > 0 ? features[TUNER_VOLUME] : 1);
  }
  features[TUNER_NARROW] = TUNER_CAST(double, m < n ? m : n);
  features[TUNER_AREA] = features[TUNER_M] * features[TUNER_N];
  for (i = 0; i < 2; ++i)
    features[TUNER_GRAIN_M + i] = TUNER_CAST(double, sizes[i] & (~sizes[i] + 1));
  if (layout) features[TUNER_BY_ROWS] = 1 + (layout == by_rows);
  if (layout && trans_a)
    features[TUNER_A_BY_ROWS] = 1 + ((layout == by_rows) == (trans_a == as_it_is));
  if (layout && trans_b)
    features[TUNER_B_BY_ROWS] = 1 + ((layout == by_rows) == (trans_b == as_it_is));
  return call;
}

static inline double tuner_padding(const size_t* tile, const tuner_call* call) {
  double padding = 1;
  int i;
  for (i = 0; i < 3; ++i) {
    const size_t size = TUNER_CAST(size_t, call->features[i]);
    const size_t tiles = tile[i] ? (size + tile[i] - 1) / tile[i] : 0;
    if (tiles) padding *= TUNER_CAST(double, tiles* tile[i]) / call->features[i];
  }
  return padding;
}

/* Each of `routines` stands between spaces. */
static inline int tuner_fits(const char* routines, const tuner_condition* condition,
                             const tuner_call* call) {
  const size_t length = strlen(call->routine);
  int i;
  if (condition->needs_packed > call->is_packed || condition->alignment > call->alignment) return 0;
  if (condition->detail && call->detail && condition->detail != call->detail) return 0;
  for (i = 0; i < TUNER_FEATURES; ++i) {
    const double value = call->features[i], least = condition->least[i], most = condition->most[i];
    if (value > 0 ? value < least || (most > 0 && value > most) : most > 0 && least >= most)
      return 0;
  }
  if (condition->most_padding > 0 && call->features[TUNER_VOLUME] >= condition->padded_from &&
      tuner_padding(condition->tile, call) > condition->most_padding) {
    return 0;
  }
  while (length && (routines = strstr(routines + 1, call->routine)) != 0) {
    if (routines[-1] == ' ' && routines[length] == ' ') return 1;
  }
  return 0;
}
