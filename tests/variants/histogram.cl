// The counts of a million indices, which must stay within the 100 bins.
#define BINS 100
#define EACH 64
__kernel void run(__global int* bins, __global const int* x) {
  const int id = get_global_id(0), items = get_global_size(0);
#if V == 0 || V == 4  // right: through local memory; wrong: without the last bin
  __local int own[BINS];
  for (int b = get_local_id(0); b < BINS; b += get_local_size(0)) own[b] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = 0; j < EACH; ++j) atomic_inc(own + x[id * EACH + j]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int b = get_local_id(0); b < BINS - (V == 4); b += get_local_size(0))
    atomic_add(bins + b, own[b]);
#elif V == 1  // right: in global memory
  for (int j = 0; j < EACH; ++j) atomic_inc(bins + x[id * EACH + j]);
#elif V == 2  // right: interleaved
  for (int j = 0; j < EACH; ++j) atomic_inc(bins + x[j * items + id]);
#elif V == 3  // wrong: without an atomic
  for (int j = 0; j < EACH; ++j) ++((volatile __global int*)bins)[x[id * EACH + j]];
#elif V == 5  // wrong: without one index
  for (int j = id == 77; j < EACH; ++j) atomic_inc(bins + x[id * EACH + j]);
#elif V == 6  // wrong: one bin further
  for (int j = 0; j < EACH; ++j) atomic_inc(bins + x[id * EACH + j] + 1);
#endif
}
