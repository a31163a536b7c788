/* Multiplies two matrices with an exported gemm, and compares the product with the host's.
 *
 *   tuner --kernel gemm -m 300 -n 200 -k 400 --output .
 *   cc -I. use_gemm.c -o use_gemm -lOpenCL -lm
 *   ./use_gemm gemm_tuned.h
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "gemm_tuned.h"

enum { M = 300, N = 200, K = 400 };

static float a[M * K], b[K * N], c[M * N], again[M * N];
static char source[1 << 20];

static void require(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s failed with status %d\n", what, status);
  exit(EXIT_FAILURE);
}

static cl_mem copy_of(cl_context context, float* values, size_t bytes) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, &status);
  require(status, "clCreateBuffer");
  return buffer;
}

static double largest_error(void) {
  double largest = 0;
  for (int at = 0; at < M * N; ++at) {
    double sum = 0;
    for (int term = 0; term < K; ++term) sum += (double)a[term * M + at % M] * b[at / M * K + term];
    if (!(fabs(c[at] - sum) <= largest)) largest = isnan(c[at]) ? INFINITY : fabs(c[at] - sum);
  }
  return largest;
}

int main(int argc, char** argv) {
  FILE* file = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (file == NULL || fread(source, 1, sizeof source - 1, file) == 0) {
    fputs("Give the path of gemm_tuned.h, which is the OpenCL source too.\n", stderr);
    return EXIT_FAILURE;
  }
  fclose(file);
  for (int i = 0; i < M * K; ++i) a[i] = sinf((float)i);
  for (int i = 0; i < K * N; ++i) b[i] = cosf((float)i);

  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int status = CL_SUCCESS;
  require(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  require(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  require(status, "clCreateCommandQueue");
  cl_mem on_a = copy_of(context, a, sizeof a);
  cl_mem on_b = copy_of(context, b, sizeof b);
  cl_mem on_c = copy_of(context, c, sizeof c);

  tuned_gemm gemm;
  require(tuned_gemm_create(&gemm, context, device, source), "tuned_gemm_create");
  for (int run = 0; run < 2; ++run) {
    require(tuned_gemm_run(&gemm, queue, M, N, K, 1, on_a, 0, M, on_b, 0, K, 0, on_c, 0, M),
            "tuned_gemm_run");
    require(clEnqueueReadBuffer(queue, on_c, CL_TRUE, 0, sizeof c, run == 0 ? c : again, 0, NULL, NULL),
            "clEnqueueReadBuffer");
  }
  tuned_gemm_release(&gemm);

  int differing = 0;
  for (int at = 0; at < M * N; ++at) differing += c[at] != again[at];
  const double error = largest_error();
  printf("The largest error is %.2g, and %d elements differ between two runs.\n", error, differing);
  return error < 1e-3 && differing == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
