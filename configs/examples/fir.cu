// A filter over a long signal: out[i] is the sum of weights[t] * in[i + t].
#define TAPS 64

__constant__ float weights[TAPS];

// Each thread makes OUTPUTS neighbouring numbers, from a window that it keeps in registers.
template <typename Real, int outputs>
__global__ void fir(Real* out, const Real* in, int n) {
  extern __shared__ unsigned char memory[];
  Real* staged = reinterpret_cast<Real*>(memory);
  const int start = blockIdx.x * blockDim.x * outputs;
  const int own = threadIdx.x * outputs;
  for (int i = threadIdx.x; i < blockDim.x * outputs + TAPS; i += blockDim.x)
    staged[i] = start + i < n + TAPS - 1 ? in[start + i] : 0;
  __syncthreads();

  Real window[outputs];
  Real sums[outputs];
#pragma unroll
  for (int o = 0; o < outputs; ++o) {
    window[o] = staged[own + o];
    sums[o] = 0;
  }
#pragma unroll UNROLL
  for (int tap = 0; tap < TAPS; ++tap) {
#pragma unroll
    for (int o = 0; o < outputs; ++o) {
      sums[o] += weights[tap] * window[o];
      window[o] = o + 1 < outputs ? window[(o + 1) % outputs] : staged[own + outputs + tap];
    }
  }

  // The results go back through shared memory, so that neighbouring threads write neighbours.
  __syncthreads();
#pragma unroll
  for (int o = 0; o < outputs; ++o) staged[own + o] = sums[o];
  __syncthreads();
  for (int i = threadIdx.x; i < blockDim.x * outputs && start + i < n; i += blockDim.x)
    out[start + i] = staged[i];
}

__global__ void plain_fir(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int tap = 0; tap < TAPS; ++tap) sum += weights[tap] * in[i + tap];
  out[i] = sum;
}
