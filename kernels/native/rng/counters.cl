// The counter-based engines of Random123. The seed is the key, and the blocks count up from 0.

// A unit is one chunk, or the two that one block gives.
INLINE void draw(ulong unit, ulong seed, uint4 words[UNIT]) {
#if IS_PHILOX4X32_10
  const philox4x32_ctr_t counter = {{unit, unit >> 32, 0, 0}};
  const philox4x32_key_t key = {{seed, seed >> 32}};
  const philox4x32_ctr_t block = philox4x32_R(10, counter, key);
  words[0] = (uint4)(block.v[0], block.v[1], block.v[2], block.v[3]);
#elif IS_THREEFRY4X32_20
  const threefry4x32_ctr_t counter = {{unit, unit >> 32, 0, 0}};
  const threefry4x32_key_t key = {{seed, seed >> 32, 0, 0}};
  const threefry4x32_ctr_t block = threefry4x32_R(20, counter, key);
  words[0] = (uint4)(block.v[0], block.v[1], block.v[2], block.v[3]);
#elif IS_THREEFRY2X32_20
  const threefry2x32_ctr_t even = {{2 * unit, unit >> 31}};
  const threefry2x32_ctr_t odd = {{2 * unit + 1, unit >> 31}};
  const threefry2x32_key_t key = {{seed, seed >> 32}};
  const threefry2x32_ctr_t low = threefry2x32_R(20, even, key);
  const threefry2x32_ctr_t high = threefry2x32_R(20, odd, key);
  words[0] = (uint4)(low.v[0], low.v[1], high.v[0], high.v[1]);
#elif IS_THREEFRY2X64_20
  const threefry2x64_ctr_t counter = {{unit, 0}};
  const threefry2x64_key_t key = {{seed, 0}};
  const threefry2x64_ctr_t block = threefry2x64_R(20, counter, key);
  words[0] = as_uint4((ulong2)(block.v[0], block.v[1]));
#else
  const threefry4x64_ctr_t counter = {{unit, 0, 0, 0}};
  const threefry4x64_key_t key = {{seed, 0, 0, 0}};
  const threefry4x64_ctr_t block = threefry4x64_R(20, counter, key);
  words[0] = as_uint4((ulong2)(block.v[0], block.v[1]));
  words[1] = as_uint4((ulong2)(block.v[2], block.v[3]));
#endif
}

__kernel GROUP_OF(ITEMS, 1)
void rng_generate(__global stored* out, ulong seed, ulong first, ulong count, __global const uint* table) {
  ulong unit = first / (PER_CHUNK * UNIT) + get_group_id(0) * (ulong)(ITEMS * STEPS) + get_local_id(0);
#pragma unroll 2
  for (int step = 0; step < STEPS; ++step, unit += ITEMS) {
    uint4 words[UNIT];
    draw(unit, seed, words);
#pragma unroll
    for (int i = 0; i < UNIT; ++i) put(unit * UNIT + i, words[i], out, first, count, table);
  }
}
