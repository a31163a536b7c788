// A box blur of radius 3. The input has a border of that width, so no edge needs a test.
#ifndef ROWS
#define ROWS 1  // of the output, for each work-item
#endif

#define RADIUS 3
#define SIDE (2 * RADIUS + 1)

__kernel void blur(__global float* out, __global const float* in, int width) {
  const int x = get_global_id(0);
  const int top = get_global_id(1) * ROWS;

  // Neighbouring rows of the output share most of their rows of the input.
  float lines[ROWS + SIDE - 1];
#pragma unroll
  for (int y = 0; y < ROWS + SIDE - 1; ++y) {
    lines[y] = 0;
#pragma unroll
    for (int i = 0; i < SIDE; ++i) lines[y] += in[(top + y) * (width + SIDE - 1) + x + i];
  }
#pragma unroll
  for (int y = 0; y < ROWS; ++y) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < SIDE; ++i) sum += lines[y + i];
    out[(top + y) * width + x] = sum / (SIDE * SIDE);
  }
}
