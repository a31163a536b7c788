/* A shipped program, which includes tuned.h and carries out its arguments in order. It prints each
 * kernel that CLBlast launches, and fails if a result is wrong.
 *
 *   apply=OPTIONS  select (before each later call)  host=BYTES (past aligned memory, for later buffers)
 *   gemm=SIZE  shared=SIZE (a batch of two with one A)  driver (what the state says of it)
 *   threshold=SIZE (which another release might have)  defaults (whether the state finds others)
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

#include "tuned.h"

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static tuner_state state;
static int selects, host_offset = -1;

cl_int clEnqueueNDRangeKernel(cl_command_queue to, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* list, cl_event* event) {
  __typeof__(&clEnqueueNDRangeKernel) next = dlsym(RTLD_NEXT, __func__);
  char name[64];
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, 0);
  if (name[0] == 'X') printf("%s/%zu ", name, local[0]);
  return next(to, kernel, dimensions, offset, global, local, waits, list, event);
}

/* The binary is most of the cost of a build on PoCL, and only a second context needs it. */
cl_int clGetProgramInfo(cl_program program, cl_program_info query, size_t size, void* value,
                        size_t* size_returned) {
  __typeof__(&clGetProgramInfo) next = dlsym(RTLD_NEXT, __func__);
  if (query == CL_PROGRAM_BINARY_SIZES) *(size_t*)value = 1;
  if (query == CL_PROGRAM_BINARY_SIZES || query == CL_PROGRAM_BINARIES) return CL_SUCCESS;
  return next(program, query, size, value, size_returned);
}

/* Two matrices: one of ones, and one of `second`. */
static cl_mem pair(size_t count, float second) {
  char* memory = aligned_alloc(128, 2 * count * sizeof(float) + 128);
  float* values = (float*)(memory + (host_offset < 0 ? 0 : host_offset));
  for (size_t i = 0; i < 2 * count; ++i) values[i] = i < count ? 1 : second;
  return clCreateBuffer(context, host_offset < 0 ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR,
                        2 * count * sizeof(float), values, 0);
}

static void multiply(size_t n, int is_batch) {
  const cl_mem a = pair(n * n, 5), b = pair(n * n, 1), c = pair(n * n, 0);
  const CLBlastLayout layout = CLBlastLayoutColMajor;
  const CLBlastTranspose no = CLBlastTransposeNo;
  float last = 0;
  if (selects) {
    tuner_select_for(&state, is_batch ? "gemmstridedbatched" : "gemm", CLBlastPrecisionSingle,
                     layout, no, no, n, n, n, a, b, c, 0);
  }
  if (is_batch) {
    CLBlastSgemmStridedBatched(layout, no, no, n, n, n, 1, a, 0, n, 0, b, 0, n, n * n, 0, c, 0, n,
                               n * n, 2, &queue, 0);
  } else {
    CLBlastSgemm(layout, no, no, n, n, n, 1, a, 0, n, b, 0, n, 0, c, 0, n, &queue, 0);
  }
  clEnqueueReadBuffer(queue, c, CL_TRUE, ((is_batch ? 2 : 1) * n * n - 1) * sizeof last,
                      sizeof last, &last, 0, 0, 0);
  if (last != (float)n) exit(1);
}

int main(int count, char** words) {
  cl_platform_id platform;
  clGetPlatformIDs(1, &platform, 0);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
  context = clCreateContext(0, 1, &device, 0, 0, 0);
  queue = clCreateCommandQueue(context, device, 0, 0);
  for (int i = 1, number; i < count; ++i) {
    if (sscanf(words[i], "apply=%d", &number) == 1) tuner_apply_with(&state, device, number);
    if (sscanf(words[i], "host=%d", &number) == 1) host_offset = number;
    if (sscanf(words[i], "gemm=%d", &number) == 1) multiply((size_t)number, 0);
    if (sscanf(words[i], "shared=%d", &number) == 1) multiply((size_t)number, 1);
    if (sscanf(words[i], "threshold=%d", &number) == 1) {
      const char* name = "XGEMM_MIN_INDIRECT_SIZE";
      const size_t size = (size_t)number;
      CLBlastOverrideParameters(device, "GemmRoutine", CLBlastPrecisionSingle, 1, &name, &size);
    }
    if (strcmp(words[i], "defaults") == 0) printf("%d ", state.has_other_defaults);
    if (strcmp(words[i], "select") == 0) selects = 1;
    if (strcmp(words[i], "driver") == 0) printf("%d %d ", state.is_verified_driver, state.model);
  }
  return 0;
}
