// Launches the tuned kernel:
//
//   tuner export --format cuda --kernel fir.json --output fir_tuned.h
//   nvcc -I. use_fir.cu -o use_fir
#include <cstdio>
#include <vector>

#include "fir_tuned.h"  // before the kernel
#include "fir.cu"

int main() {
  const int n = 8000000;
  std::vector<float> signal(n + TAPS - 1, 1.0f);
  float* in = nullptr;
  float* out = nullptr;
  cudaMalloc(&in, signal.size() * sizeof(float));
  cudaMalloc(&out, n * sizeof(float));
  cudaMemcpy(in, signal.data(), signal.size() * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(weights, signal.data(), sizeof weights);

  const auto kernel = fir<float, OUTPUTS>;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, FIR_SHARED_MEMORY);
  kernel<<<dim3 FIR_GRID_SIZE, dim3 FIR_LOCAL_SIZE, FIR_SHARED_MEMORY>>>(out, in, n);

  float last = 0;
  const cudaError_t status = cudaMemcpy(&last, out + n - 1, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("%s; the last sum is %g\n", cudaGetErrorString(status), last);
  return status == cudaSuccess && last == TAPS ? 0 : 1;
}
