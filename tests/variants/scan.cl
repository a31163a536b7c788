// In each group of 64: the running sum of x, the running maximum, and where that was found.
__kernel void run(__global float* sums, __global int* places, __global const float* x) {
  const int i = get_global_id(0), own = get_local_id(0), first = i - own;
  float sum = 0, most = V == 3 ? 0 : -INFINITY;
  int place = first;
  for (int j = first; j <= i; ++j) {
    if (x[j] > most) most = x[j], place = j;
  }
#if V == 1 || V == 2  // right: in steps that double; wrong: with one barrier too few
  __local float partial[64];
  partial[own] = x[i];
  for (int step = 1; step < 64; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const float other = own + step < 64 ? partial[own] : 0;
    if (V == 1) barrier(CLK_LOCAL_MEM_FENCE);
    if (own + step < 64) partial[own + step] += other;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = partial[own];
#else
  for (int j = first; j <= i; ++j) sum += x[j];
#endif
#if V == 0    // right: in sequence
#elif V == 3  // wrong: the maximum begins at 0
#elif V == 4  // wrong: the places are off by one
  ++place;
#elif V == 7  // wrong: a sum that is never negative
  sum = fmax(sum, 0.0f);
#elif V == 8  // wrong: the places have 11 bits
  place %= 2048;
#elif V == 5  // wrong: exclusive
  sum -= x[i];
#elif V == 6  // wrong: leaves the first place, which is 0, unwritten
  if (i == 0) {
    sums[i] = sum;
    return;
  }
#endif
  sums[i] = sum;
  places[i] = place;
}
