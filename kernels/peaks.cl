// REAL is a scalar type, and WIDTH the length of the device's vectors of it.
#if BITS == 16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#elif BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define VECTOR_OF(type, width) PASTE(type, width)
typedef VECTOR_OF(REAL, WIDTH) vector;

// Twelve chains keep the pipelines full, and still fit a processor's sixteen registers.
#define EACH(step) \
  step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7) step(8) step(9) step(10) step(11)

typedef union {
  vector whole;
  REAL parts[WIDTH];
} lanes;

// Given one = 1, each chain tends to 2.
__kernel void arithmetic(__global float* out, const float one, const int steps) {
  lanes start;
  for (int lane = 0; lane < WIDTH; ++lane) start.parts[lane] = (REAL)(get_global_id(0) % 7 + lane);
  const vector a = (vector)((REAL)(one / 2));
  const vector b = (vector)((REAL)one);
#define BEGIN(i) vector x##i = start.whole + (REAL)i;
#define STEP(i) x##i = x##i * a + b;
#define ADD(i) +x##i
  EACH(BEGIN)
  for (int step = 0; step < steps; step += 4) {
    EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP)
  }
  const lanes sums = {EACH(ADD)};
  float sum = 0;
  for (int lane = 0; lane < WIDTH; ++lane) sum += (float)sums.parts[lane];
  out[get_global_id(0)] = sum / (12 * WIDTH);
}

// In place, because a processor reads a line of its cache before it writes to it.
__kernel void bandwidth(__global float4* data, const float one) {
  data[get_global_id(0)] += one;
}
