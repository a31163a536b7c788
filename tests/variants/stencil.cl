// Five points of a 128 x 128 grid, less the least of the two neighbours in its row.
#define N 128
__kernel void run(__global float* y, __global const float* x) {
  const int i = get_global_id(0), column = i % N, row = i / N;
  const float here = x[i];
  float left = column > 0 ? x[i - 1] : here, right = column < N - 1 ? x[i + 1] : here;
  float up = row > 0 ? x[i - N] : here, down = row < N - 1 ? x[i + N] : here;
  float mean = (here + left + right + up + down) / 5, least = fmin(left, right);
  float out = fmax(mean - least, 0.0f);
#if V == 0    // right: as it stands
#elif V == 1  // right: in another order, and by a factor
  out = fmax(0.2f * ((up + down) + (left + right)) + 0.2f * here - least, 0.0f);
#elif V == 2  // right: through local memory
  __local float tile[16];
  const int own = get_local_id(0);
  tile[own] = here;
  barrier(CLK_LOCAL_MEM_FENCE);
  out = fmax((here + (own > 0 ? tile[own - 1] : left) + right + up + down) / 5 - least, 0.0f);
#elif V == 3  // wrong: the same without its barrier
  __local volatile float tile[16];
  const int own = get_local_id(0);
  tile[own] = here;
  out = fmax((here + (own > 0 ? tile[own - 1] : left) + right + up + down) / 5 - least, 0.0f);
#elif V == 4  // wrong: reads past the grid, which fmin hides
  out = fmax(mean - (i == N * N - 1 ? fmin(least, x[i + 1]) : least), 0.0f);
#elif V == 5  // wrong: leaves the zeros unwritten
  if (out == 0) return;
#elif V == 6  // wrong: a constant with four digits
  out = fmax((here + left + right + up + down) * 0.20001f - least, 0.0f);
#elif V == 7  // wrong: one point twice
  out = fmax((here + left + right + up + up) / 5 - least, 0.0f);
#elif V == 8  // wrong: rounds to half precision
  ushort bits;
  vstore_half(out, 0, (half*)&bits);
  out = vload_half(0, (half*)&bits);
#endif
  y[i] = out;
}
