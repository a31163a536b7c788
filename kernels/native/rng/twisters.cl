// The Mersenne Twister, and its variant for graphics processors. A work-group runs one stream,
// whose latest words lie in a ring in local memory. The streams take turns, with a page of chunks
// each. They differ in their seeding, and those of MTGP in their parameters too.

#define PAGE 256U   // chunks
#define RING 2048U  // holds a state and a page

#if IS_MT19937

#define LENGTH 624
#define SETS 1
#define AT_ONCE 224  // new words that do not depend on each other

INLINE uint following(__local const uint* ring, uint at, __global const uint* set) {
  const uint y = (ring[at % RING] & 0x80000000U) | (ring[(at + 1) % RING] & 0x7FFFFFFFU);
  return ring[(at + 397) % RING] ^ (y >> 1) ^ (y % 2 * 0x9908B0DFU);
}

INLINE uint tempered(__local const uint* ring, uint at, __global const uint* set) {
  uint y = ring[(at + LENGTH) % RING];
  y ^= y >> 11;
  y ^= (y << 7) & 0x9D2C5680U;
  y ^= (y << 15) & 0xEFC60000U;
  return y ^ (y >> 18);
}

INLINE uint filling(int i, __global const uint* set) { return 0; }

#else

#define LENGTH 351
#define AT_ONCE 256
enum { POSITION, LEFT_SHIFT, RIGHT_SHIFT, MASK, RECURSION, TEMPERING = RECURSION + 16 };

INLINE uint following(__local const uint* ring, uint at, __global const uint* set) {
  uint x = (ring[at % RING] & set[MASK]) ^ ring[(at + 1) % RING];
  x ^= x << set[LEFT_SHIFT];
  const uint y = x ^ (ring[(at + set[POSITION]) % RING] >> set[RIGHT_SHIFT]);
  return y ^ set[RECURSION + y % 16];
}

INLINE uint tempered(__local const uint* ring, uint at, __global const uint* set) {
  uint t = ring[(at + set[POSITION] - 1) % RING];
  t ^= t >> 16;
  t ^= t >> 8;
  return ring[(at + LENGTH) % RING] ^ set[TEMPERING + t % 16];
}

// What the seeding finds in word i.
INLINE uint filling(int i, __global const uint* set) {
  uint hidden = set[RECURSION + 4] ^ (set[RECURSION + 8] << 16);
  if (i == 1) return hidden;
  hidden += hidden >> 16;
  hidden += hidden >> 8;
  return hidden % 256 * 0x01010101U;
}

#endif

INLINE __global const uint* set_of(uint stream, __global const uint* table) { return table + stream % SETS * 36; }

// The state begins at `at`, and a page of new words is put behind it.
INLINE void extend(__local uint* ring, uint at, __global const uint* set) {
  for (uint done = 0; done < 4 * PAGE; done += AT_ONCE) {
    for (uint i = done + get_local_id(0); i < min(done + AT_ONCE, 4 * PAGE); i += ITEMS)
      ring[(at + i + LENGTH) % RING] = following(ring, at + i, set);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

INLINE void keep(__local const uint* ring, uint at, __global uint* state) {
  for (uint i = get_local_id(0); i < LENGTH; i += ITEMS) state[i] = ring[(at + i) % RING];
}

// How many of the pages before this one are the stream's.
INLINE ulong pages_before(ulong page, uint stream) { return (page + STREAMS - 1 - stream) / STREAMS; }

// The authors' seeding, with the rest of the stream's number and of the seed stirred in. The pages
// before `first` are then made and dropped.
__kernel GROUP_OF(ITEMS, 1)
void rng_seed(ulong seed, ulong first, __global const uint* table, __global uint* states) {
  __local uint ring[RING] ALIGNED;
  const uint stream = get_group_id(0);
  __global const uint* set = set_of(stream, table);
  if (get_local_id(0) == 0) {
    uint word = ring[0] = seed;
    for (int i = 1; i < LENGTH; ++i) {
      const uint stirred = i == 2 ? seed >> 32 : i == 3 ? stream / SETS : 0;
      ring[i] = word = (1812433253U * (word ^ (word >> 30)) + i) ^ filling(i, set) ^ stirred;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint at = 0;
  for (ulong left = pages_before(first / PER_CHUNK / PAGE, stream); left > 0; --left, at += 4 * PAGE)
    extend(ring, at, set);
  keep(ring, at, states + stream * LENGTH);
}

// A state is left before the first page that is not used up, for the next call.
__kernel GROUP_OF(ITEMS, 1)
void rng_generate(__global stored* restrict out, ulong first, ulong count,
                  __global const uint* restrict table, __global uint* restrict states) {
  __local uint ring[RING] ALIGNED;
  const uint stream = get_group_id(0);
  __global const uint* set = set_of(stream, table);
  __global uint* state = states + stream * LENGTH;
  for (uint i = get_local_id(0); i < LENGTH; i += ITEMS) ring[i] = state[i];
  barrier(BOTH_FENCES);

  const ulong begun = pages_before(first / PER_CHUNK / PAGE, stream);
  const uint used_up = pages_before((first + count) / PER_CHUNK / PAGE, stream) - begun;
  const uint touched = pages_before((first + count - 1) / PER_CHUNK / PAGE + 1, stream) - begun;
  for (uint page = 0; page < touched; ++page) {
    const uint at = page * 4 * PAGE;
    extend(ring, at, set);
    for (uint i = get_local_id(0); i < PAGE; i += ITEMS) {
      const uint4 words = (uint4)(tempered(ring, at + 4 * i, set), tempered(ring, at + 4 * i + 1, set),
                                  tempered(ring, at + 4 * i + 2, set), tempered(ring, at + 4 * i + 3, set));
      put(((begun + page) * STREAMS + stream) * PAGE + i, words, out, first, count, table);
    }
  }
  keep(ring, used_up * 4 * PAGE, state);  // which one more page has not overwritten
}
