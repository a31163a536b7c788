// From random words to a distribution's values. Four words always give 16 bytes: a chunk.
//
// A call writes the values from number `first` on, so it may begin and end inside a chunk.

#define BITS 0
#define UNIFORM 1
#define NORMAL 2
#define LOG_NORMAL 3
#define POISSON 4

#define PER_CHUNK (16 / VALUE_BYTES)

#if VALUE_BYTES == 1
typedef uchar stored;
#elif VALUE_BYTES == 2
typedef ushort stored;
#elif VALUE_BYTES == 4
typedef uint stored;
#else
typedef ulong stored;
#endif

typedef union {
  uint4 words;
  stored values[PER_CHUNK];
} Chunk;

// Seeds that are alike become words that are not; 0 stays 0.
INLINE ulong mixed(ulong x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9UL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBUL;
  return x ^ (x >> 31);
}

// In (0, 1].
INLINE real uniform_of(stored bits) {
#if VALUE_BYTES == 8
  return (double)((bits >> 11) + 1) * 0x1p-53;
#elif VALUE_BYTES == 4
  return (float)bits * 0x1p-32f + 0x1p-33f;
#else
  return (float)(bits + 1) * 0x1p-16f;
#endif
}

INLINE stored bits_of(real value) {
#if KIND == LOG_NORMAL
  value = exp(value);
#endif
#if VALUE_BYTES == 8
  return as_ulong(value);
#elif VALUE_BYTES == 4
  return as_uint(value);
#else
  ushort bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;
#endif
}

// By inversion. The table holds the distribution function from POISSON_LEAST on, in 2^32ths.
INLINE uint poisson_of(uint word, __global const uint* table) {
  uint below = 0;
#pragma unroll
  for (uint step = POISSON_ENTRIES / 2; step > 0; step /= 2)
    below += table[POISSON_AT + below + step - 1] < word ? step : 0;
  return POISSON_LEAST + below;
}

// Box and Muller's. The accuracy of native functions is the vendor's to state, as NVIDIA does.
INLINE real2 normal_pair(real radial, real angular) {
  const real radius = sqrt(-2 * log(radial));
  const real half_turns = 2 * angular - 1;
#if defined(__NV_CL_C_VERSION) && REAL_BYTES == 4
  return radius * (real2)(native_cos(M_PI_F * half_turns), native_sin(M_PI_F * half_turns));
#else
  return radius * (real2)(cospi(half_turns), sinpi(half_turns));
#endif
}

INLINE Chunk distributed(uint4 words, __global const uint* table) {
  Chunk chunk;
  chunk.words = words;
#if KIND == NORMAL || KIND == LOG_NORMAL
#pragma unroll
  for (int i = 0; i < PER_CHUNK; i += 2) {
    const real2 pair = normal_pair(uniform_of(chunk.values[i]), uniform_of(chunk.values[i + 1]));
    chunk.values[i] = bits_of(pair.x);
    chunk.values[i + 1] = bits_of(pair.y);
  }
#elif KIND != BITS
#pragma unroll
  for (int i = 0; i < PER_CHUNK; ++i)
    chunk.values[i] = KIND == POISSON ? poisson_of(chunk.values[i], table) : bits_of(uniform_of(chunk.values[i]));
#endif
  return chunk;
}

// Writes what the call wants of the chunk with this number.
INLINE void put(ulong number, uint4 words, __global stored* out, ulong first, ulong count,
                __global const uint* table) {
  const Chunk chunk = distributed(words, table);
  const ulong nth = number - first / PER_CHUNK;
  if (first % PER_CHUNK == 0 && nth < count / PER_CHUNK) {
    ((__global uint4*)out)[nth] = chunk.words;
    return;
  }
  const ulong at = number * PER_CHUNK - first;  // wraps around before `first`
#pragma unroll
  for (int i = 0; i < PER_CHUNK; ++i) {
    if (at + i < count) out[at + i] = chunk.values[i];
  }
}
