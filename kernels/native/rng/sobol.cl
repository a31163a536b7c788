// Sobol's points, in Gray code order, one dimension after the other. A coordinate gives one value.
//
// The table has 64 direction numbers of 64 bits for each dimension. Scrambling is Matousek's: a
// random triangular matrix on the digits, and a random shift.

#if POINT_BITS == 64
typedef ulong point;
#else
typedef uint point;
#endif

#define SHIFT POINT_BITS  // its place behind a dimension's direction numbers

INLINE point random_point(ulong seed, uint dimension, uint nth) {
  return mixed(mixed(seed) + (dimension * 65UL + nth + 1) * 0x9E3779B97F4A7C15UL) >> (64 - POINT_BITS);
}

__kernel void rng_seed(ulong seed, __global const uint* table, __global point* directions) {
  const uint dimension = get_global_id(1);
  const uint bit = get_global_id(0);
  __global point* own = directions + dimension * (POINT_BITS + 1);
  const point plain = as_ulong(vload2(dimension * 64 + bit, table)) >> (64 - POINT_BITS);
  point scrambled = 0;
  for (uint digit = 0; digit < POINT_BITS; ++digit) {
    const point place = (point)1 << digit;
    if (plain & place) scrambled ^= place | (random_point(seed, dimension, digit) & (place - 1));
  }
  own[bit] = IS_SCRAMBLED ? scrambled : plain;
  if (bit == 0) own[SHIFT] = IS_SCRAMBLED ? random_point(seed, dimension, 64) : 0;
}

// The normal quantile of a probability up to a half: a rational guess (Abramowitz and Stegun,
// 26.2.22), and Halley's steps.
INLINE real lower_quantile(real p) {
  const real t = sqrt(-2 * log(p));
  real x = ((real)2.30753f + (real)0.27061f * t) / (1 + t * ((real)0.99229f + (real)0.04481f * t)) - t;
  for (int step = 0; step < REAL_BYTES / 4; ++step) {
    const real error = (erfc(-x * sqrt((real)0.5f)) / 2 - p) * (real)2.50662827f * exp(x * x / 2);
    x -= error / (1 + x * error / 2);
  }
  return x;
}

INLINE stored value_of(point x, __global const uint* table) {
  const ulong fraction = (ulong)x << (64 - POINT_BITS);
  const stored leading = fraction >> (64 - 8 * VALUE_BYTES);
#if KIND == BITS
  return leading;
#elif KIND == UNIFORM
  return bits_of(uniform_of(leading));
#elif KIND == POISSON
  return poisson_of(leading, table);
#else
  // From the nearer end, where small numbers keep their digits; and in the middle of the last digit.
  const bool is_upper = x >> (POINT_BITS - 1);
  const real quantile = lower_quantile(((real)(is_upper ? ~x : x) + (real)0.5f) * (POINT_BITS == 64 ? 0x1p-64f : 0x1p-32f));
  return bits_of(is_upper ? -quantile : quantile);
#endif
}

// A work-item's points are ITEMS apart, a power of two, so each differs from the last in two directions.
__kernel GROUP_OF(ITEMS, 1)
void rng_generate(__global stored* restrict out, ulong first, ulong count,
                  __global const uint* restrict table, __global const point* restrict directions) {
  const uint dimension = get_group_id(1);
  const ulong each = count / DIMENSIONS;
  directions += dimension * (POINT_BITS + 1);
  out += dimension * each;

  ulong nth = get_group_id(0) * (ulong)(ITEMS * STEPS) + get_local_id(0);
  point index = first + nth;
  point x = directions[SHIFT];
  uint bit = 0;
  for (point gray = index ^ (index >> 1); gray != 0; gray >>= 1, ++bit) x ^= directions[bit] & -(gray & 1);

  const point carried = directions[30 - clz(ITEMS)];
  for (int step = 0; step < STEPS; ++step, nth += ITEMS) {
    if (nth < each) out[nth] = value_of(x, table);
    const point changed = index ^ (index + ITEMS);
    x ^= carried ^ directions[POINT_BITS - 1 - clz(changed)];
    index += ITEMS;
  }
}
