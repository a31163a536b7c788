// Sums of 64 numbers in half precision.
float rounded(float value) {
  ushort bits;
  vstore_half(value, 0, (half*)&bits);
  return vload_half(0, (half*)&bits);
}

__kernel void run(__global half* y, __global const half* x) {
  const int i = get_global_id(0);
  float sum = 0;
#if V == 0  // right: in sequence
  for (int j = 0; j < 64; ++j) sum = rounded(sum + vload_half(i * 64 + j, x));
#elif V == 1  // right: backward
  for (int j = 63; j >= 0; --j) sum = rounded(sum + vload_half(i * 64 + j, x));
#elif V == 2  // right: in single precision
  for (int j = 0; j < 64; ++j) sum += vload_half(i * 64 + j, x);
#elif V == 3  // wrong: without one term of one sum
  for (int j = i == 5; j < 64; ++j) sum = rounded(sum + vload_half(i * 64 + j, x));
#elif V == 4  // wrong: stops at the first sum below zero
  for (int j = 0; j < 64 && sum >= 0; ++j) sum = rounded(sum + vload_half(i * 64 + j, x));
#endif
  vstore_half(sum, i, y);
}
