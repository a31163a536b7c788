// C += A B in double precision, with 32 x 32 outputs. The file fills B and C with constants.
#define N 32
#define K 203
__kernel void run(__global double* c, __global const double* a, __global const double* b) {
  const int row = get_global_id(0) / N, column = get_global_id(0) % N;
  double sum = 0, before = c[row * N + column];
#if V == 0  // right: in sequence
  for (int k = 0; k < K; ++k) sum += a[row * K + k] * b[k * N + column];
#elif V == 1  // right: backward, and fused
  for (int k = K - 1; k >= 0; --k) sum = fma(a[row * K + k], b[k * N + column], sum);
#elif V == 2 || V == 3  // right: two at a time; wrong: without the remainder
  for (int k = 0; k + 1 < K; k += 2)
    sum += a[row * K + k] * b[k * N + column] + a[row * K + k + 1] * b[(k + 1) * N + column];
  if (V == 2) sum += a[row * K + K - 1] * b[(K - 1) * N + column];
#elif V == 4  // wrong: sums in single precision
  float narrow = 0;
  for (int k = 0; k < K; ++k) narrow += a[row * K + k] * b[k * N + column];
  sum = narrow;
#elif V == 5  // wrong: B transposed
  for (int k = 0; k < K; ++k) sum += a[row * K + k] * b[column * K + k];
#elif V == 6  // wrong: ignores what C holds
  for (int k = 0; k < K; ++k) sum += a[row * K + k] * b[k * N + column];
  before = 0;
#elif V == 7  // wrong: rounds A to single precision
  for (int k = 0; k < K; ++k) sum += (float)a[row * K + k] * b[k * N + column];
#elif V == 8  // wrong: one column of B for all
  for (int k = 0; k < K; ++k) sum += a[row * K + k] * b[k * N];
#elif V == 9  // wrong: skips what it takes for zeros
  for (int k = 0; k < K; ++k) sum += a[row * K + k] > 0 ? a[row * K + k] * b[k * N + column] : 0;
#endif
  c[row * N + column] = before + sum;
}
