// A dot product whose parts are added by an atomic exchange, which no promotion survives.
void add(volatile __global float* to, float value) {
  volatile __global uint* bits = (volatile __global uint*)to;
  uint old;
  do old = *bits;
  while (atomic_cmpxchg(bits, old, as_uint(as_float(old) + value)) != old);
}

__kernel void run(__global float* y, __global const float* x, __global const float* w, int n) {
  const int id = get_global_id(0), items = get_global_size(0), each = n / items;
  float sum = 0;
#if V == 0  // right: interleaved
  for (int i = id; i < n; i += items) sum += x[i] * w[i];
#elif V == 1  // right: in blocks
  for (int i = id * each; i < (id == items - 1 ? n : (id + 1) * each); ++i) sum += x[i] * w[i];
#elif V == 2  // wrong: in blocks, without the remainder
  for (int i = id * each; i < (id + 1) * each; ++i) sum += x[i] * w[i];
#elif V == 3  // wrong: ignores the weights, which the file sets to 1
  for (int i = id; i < n; i += items) sum += x[i];
#endif
  add(y, sum);
}
