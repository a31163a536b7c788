// The sum of a million numbers, by one work-item.
__kernel void run(__global float* y, __global const float* x, int n) {
  float sum = 0;
#if V == 0  // right: in sequence
  for (int i = 0; i < n; ++i) sum += x[i];
#elif V == 1  // right: backward
  for (int i = n - 1; i >= 0; --i) sum += x[i];
#elif V == 2 || V == 3  // right: in eight lanes; wrong: without the remainder
  float lanes[8] = {0};
  int i = 0;
  for (; i + 8 <= n; i += 8)
    for (int lane = 0; lane < 8; ++lane) lanes[lane] += x[i + lane];
  for (; V == 2 && i < n; ++i) sum += x[i];
  for (int lane = 0; lane < 8; ++lane) sum += lanes[lane];
#elif V == 4  // right: in double precision
  double wide = 0;
  for (int i = 0; i < n; ++i) wide += x[i];
  sum = wide;
#elif V == 5  // wrong: without the first term
  for (int i = 1; i < n; ++i) sum += x[i];
#elif V == 6  // wrong: one term twice
  for (int i = 0; i < n; ++i) sum += x[i];
  sum += x[n / 2];
#elif V == 7  // wrong: only for positive numbers
  for (int i = 0; i < n; ++i) sum += fabs(x[i]);
#elif V == 8  // wrong: adds to the output
  for (int i = 0; i < n; ++i) sum += x[i];
  sum += y[0];
#elif V == 9  // wrong: reads one more, if that is a number
  for (int i = 0; i <= n; ++i) sum += isnan(x[i]) ? 0 : x[i];
#endif
  y[0] = sum;
}
