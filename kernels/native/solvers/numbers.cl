// Real or complex arithmetic, and what all the solvers share.

#if IS_COMPLEX
typedef real2 number;
#define ONE ((number)(1, 0))
INLINE number conjugate(number a) { return (number)(a.x, -a.y); }
INLINE number less_product(number c, number a, number b) {
  return (number)(c.x - a.x * b.x + a.y * b.y, c.y - a.x * b.y - a.y * b.x);
}
INLINE number product(number a, number b) { return (number)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
INLINE real real_part(number a) { return a.x; }
INLINE real squared(number a) { return a.x * a.x + a.y * a.y; }
INLINE real largest_part(number a) { return fmax(fabs(a.x), fabs(a.y)); }
INLINE real size_of(number a) { return fabs(a.x) + fabs(a.y); }  // by which LAPACK picks pivots
INLINE bool is_real(number a) { return a.y == 0; }
// Scaled, as the square of the divisor may be out of range.
INLINE number quotient(number a, number b) {
  const real scale = largest_part(b);
  return product(a / scale, conjugate(b / scale)) / squared(b / scale);
}
#else
typedef real number;
#define ONE ((number)1)
INLINE number conjugate(number a) { return a; }
INLINE number less_product(number c, number a, number b) { return c - a * b; }
INLINE number product(number a, number b) { return a * b; }
INLINE real real_part(number a) { return a; }
INLINE real squared(number a) { return a * a; }
INLINE real largest_part(number a) { return fabs(a); }
INLINE real size_of(number a) { return fabs(a); }
INLINE bool is_real(number a) { return true; }
INLINE number quotient(number a, number b) { return a / b; }
#endif

// PoCL takes a branch that directly follows a barrier to go the same way for all work-items. Any
// can end up there, when its condition is computed earlier; so a store that must stay comes between.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define BARRIER(fences) do { barrier(fences); volatile int between = 0; } while (0)
#else
#define BARRIER(fences) barrier(fences)
#endif

#define ZERO ((number)0)
#define PADDED(count) (((count) + 3) / 4 * 4)  // so that neighbours can be read as vectors

INLINE bool is_zero(number a) { return size_of(a) == 0; }

// A part of a row, between memory and `room` registers. It may have fewer elements, or more.
INLINE void load_row(__global const number* from, int leading, int count, number* to, int room) {
#pragma unroll
  for (int c = 0; c < room; ++c) to[c] = c < count ? from[c * leading] : ZERO;
}

INLINE void store_row(__global number* to, int leading, int count, const number* from, int room) {
#pragma unroll
  for (int c = 0; c < room; ++c) {
    if (c < count) to[c * leading] = from[c];
  }
}

// Each matrix has `groups` work-groups, in a row along x.
typedef struct {
  size_t matrix;
  int group;
} Share;

INLINE Share share_of(int groups) {
  const Share share = {(uint)get_group_id(0) / groups, (uint)get_group_id(0) % groups};
  return share;
}
