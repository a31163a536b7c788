// Engines whose state fits in registers. Chunk c comes from stream c % STREAMS, and the streams
// begin 2^SPACING draws apart in the engine's one sequence.
//
// Entry k of the table is the polynomial x^(2^k), reduced by the engine's own. A jump of 2^k draws
// is the sum of the next states, weighted by its coefficients.

#define WORDS 6  // of a state, and of an entry of the table

typedef struct {
  uint w[WORDS];
} State;

#if IS_XORWOW

#define DEGREE 160
#define WEYL 362437U

INLINE State seeded(ulong seed) {
  State s = {{123456789, 362436069, 521288629, 88675123, 5783321, 6615241}};
  for (int i = 0; i < WORDS; ++i) s.w[i] ^= (uint)mixed(seed * (2 * i + 1));
  return s;
}

INLINE uint next(State* s) {
  const uint t = s->w[0] ^ (s->w[0] >> 2);
#pragma unroll
  for (int i = 0; i < 4; ++i) s->w[i] = s->w[i + 1];
  s->w[4] ^= (s->w[4] << 4) ^ t ^ (t << 1);
  return s->w[4] + (s->w[5] += WEYL);
}

#elif IS_LFSR113

#define DEGREE 113
#define WEYL 0U

// A component whose live bits were all 0 would stay so.
INLINE State seeded(ulong seed) {
  State s = {{0}};
  for (int i = 0; i < 4; ++i) s.w[i] = (12345 ^ (uint)mixed(seed * (2 * i + 1))) | 0x1000;
  return s;
}

INLINE uint tausworthe(uint z, int degree, int q, int shift) {
  return ((z & (~0U << (32 - degree))) << shift) ^ (((z << q) ^ z) >> (degree - shift));
}

INLINE uint next(State* s) {
  s->w[0] = tausworthe(s->w[0], 31, 6, 18);
  s->w[1] = tausworthe(s->w[1], 29, 2, 2);
  s->w[2] = tausworthe(s->w[2], 28, 13, 7);
  s->w[3] = tausworthe(s->w[3], 25, 3, 13);
  return s->w[0] ^ s->w[1] ^ s->w[2] ^ s->w[3];
}

#else  // L'Ecuyer's two, each of two components with the oldest word first

#if IS_MRG32K3A
#define M1 4294967087U
#define M2 4294944443U
#else
#define M1 2147483647U
#define M2 2147462579U
#endif

INLINE State seeded(ulong seed) {
  State s;
  for (int i = 0; i < WORDS; ++i) s.w[i] = 12345 + mixed(seed * (2 * i + 1)) % (M2 - 12345);
  return s;
}

// Both moduli lie just under 2^TOP, so a number's high part folds into its low part.
#define TOP (31 + IS_MRG32K3A)
INLINE ulong folded(ulong x, uint modulus) {
  return (ulong)(uint)(x >> TOP) * (uint)((1UL << TOP) - modulus) + (x & ((1UL << TOP) - 1));
}

INLINE uint reduced(ulong below_twice, uint modulus) {
  return below_twice >= modulus ? (uint)below_twice - modulus : (uint)below_twice;
}

// From 1 to M1.
INLINE uint next(State* s) {
#if IS_MRG32K3A
  const ulong sum1 = 1403580UL * s->w[1] + 810728UL * (M1 - s->w[0]);
  const ulong sum2 = folded(527612UL * s->w[5] + 1370589UL * (M2 - s->w[3]), M2);
#else
  const ulong sum1 = 4194304UL * s->w[1] + 129UL * s->w[0];
  const ulong sum2 = 32768UL * s->w[5] + 32769UL * s->w[3];
#endif
  const uint x1 = reduced(folded(sum1, M1), M1);
  const uint x2 = reduced(folded(sum2, M2), M2);
  const State moved = {{s->w[1], s->w[2], x1, s->w[4], s->w[5], x2}};
  *s = moved;
  return x1 > x2 ? x1 - x2 : x1 - x2 + M1;
}

#endif

INLINE State jumped(State s, int exponent, __global const uint* table) {
  __global const uint* polynomial = table + exponent * WORDS;
  State sum = {{0}};
#ifdef DEGREE
  sum.w[5] = s.w[5] + (exponent < 32 ? WEYL << exponent : 0);
  for (int power = 0; power < DEGREE; ++power) {
    const uint weight = -((polynomial[power / 32] >> (power % 32)) & 1);
#pragma unroll
    for (int i = 0; i < 5; ++i) sum.w[i] ^= s.w[i] & weight;
    next(&s);
  }
#else
  for (int power = 0; power < 3; ++power) {
#pragma unroll
    for (int i = 0; i < WORDS; ++i)
      sum.w[i] = (sum.w[i] + (ulong)s.w[i] * polynomial[i / 3 * 3 + power]) % (i < 3 ? M1 : M2);
    next(&s);
  }
#endif
  return sum;
}

#define DRAWS (4 + IS_MRG31K3P)  // for a chunk

INLINE uint4 draw(State* s) {
  uint4 words;
  words.x = next(s);
  words.y = next(s);
  words.z = next(s);
  words.w = next(s);
#if IS_MRG31K3P
  // Its draws have 31 bits, and a fifth supplies each word's last.
  words = words << 1 | (((uint4)next(s) >> (uint4)(30, 29, 28, 27)) & 1);
#endif
  return words;
}

INLINE State state_of(uint stream, __global const uint* states) {
  State s;
#pragma unroll
  for (int i = 0; i < WORDS; ++i) s.w[i] = states[i * STREAMS + stream];
  return s;
}

INLINE void keep(State s, uint stream, __global uint* states) {
#pragma unroll
  for (int i = 0; i < WORDS; ++i) states[i * STREAMS + stream] = s.w[i];
}

// Stream 0, at the round in which `first` lies.
__kernel void rng_seed(ulong seed, ulong first, __global const uint* table, __global uint* states) {
  State s = seeded(seed);
  ulong draws = first / PER_CHUNK / STREAMS * DRAWS;
  for (int exponent = 0; draws != 0; ++exponent, draws /= 2) {
    if (draws % 2 == 1) s = jumped(s, exponent, table);
  }
  keep(s, 0, states);
}

// Makes 2^level streams into twice as many.
__kernel GROUP_OF(ITEMS, 1)
void rng_spread(int level, __global const uint* table, __global uint* states) {
  const uint stream = get_global_id(0);
  if (stream < 1U << level)
    keep(jumped(state_of(stream, states), SPACING + level, table), stream + (1U << level), states);
}

// The streams that have had their turn in that round.
__kernel GROUP_OF(ITEMS, 1)
void rng_catch_up(ulong first, __global uint* states) {
  const uint stream = get_global_id(0);
  if (stream >= first / PER_CHUNK % STREAMS) return;
  State s = state_of(stream, states);
  draw(&s);
  keep(s, stream, states);
}

// A state is left before the first chunk that is not used up, for the next call.
__kernel GROUP_OF(ITEMS, 1)
void rng_generate(__global stored* out, ulong first, ulong count, __global const uint* table,
                  __global uint* states) {
  const uint nth = get_global_id(0);
  const ulong used_up = (first + count) / PER_CHUNK - first / PER_CHUNK;
  ulong chunk = first / PER_CHUNK + nth;
  const uint stream = chunk % STREAMS;
  State s = state_of(stream, states);

  const uint whole_rounds = used_up / STREAMS;
#if LOCKSTEP
  // A processor then runs a round for the whole work-group, whose chunks are neighbours.
  for (uint round = 0; round < whole_rounds; ++round, chunk += STREAMS) {
    put(chunk, draw(&s), out, first, count, table);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#else
#pragma unroll 3
  for (uint round = 0; round < whole_rounds; ++round, chunk += STREAMS)
    put(chunk, draw(&s), out, first, count, table);
#endif
  if (nth >= used_up % STREAMS) keep(s, stream, states);
  if (nth <= used_up % STREAMS) put(chunk, draw(&s), out, first, count, table);
  if (nth < used_up % STREAMS) keep(s, stream, states);
}
