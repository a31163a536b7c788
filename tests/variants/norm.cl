// The mean of a million positive terms, none of which is exact.
__kernel void run(__global float* y, __global const float* x, int n) {
  float lanes[4] = {0};
  int end = n;
#if V == 0  // right: in sequence
  for (int i = 0; i < n; ++i) lanes[0] += sqrt(1.5f + x[i] * x[i]);
  end = 0;
#elif V == 1  // right: in four lanes
#elif V == 2  // wrong: without the remainder
  end = n / 4 * 4;
#elif V == 3  // wrong: without the last two terms
  end = n - 2;
#endif
  for (int i = 0; i < end / 4 * 4; i += 4) {
    for (int j = 0; j < 4; ++j) lanes[j] += sqrt(1.5f + x[i + j] * x[i + j]);
  }
  for (int i = end / 4 * 4; i < end; ++i) lanes[0] += sqrt(1.5f + x[i] * x[i]);
  const float sum = lanes[0] + lanes[1] + lanes[2] + lanes[3];
  y[0] = V == 0 ? sum / n : sum * (1.0f / n);
}
