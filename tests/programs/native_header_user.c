/* Makes products in all forms through an exported header, and compares them with the host's. */
#include "tuned.h"

enum { m = 70, n = 45, k = 33, leading = 71, offset = 3, stride = leading * leading + 5 };
enum { batch = 2, elements = offset + batch * stride };

static tuner_state state;
static cl_context context;
static cl_command_queue queue;
static float a[elements], b[elements], c[elements], found[elements];
static cl_mem on_device[3];
static int wrong;

static void upload(void) {
  float* all[3];
  int i, j;
  all[0] = a, all[1] = b, all[2] = c;
  for (i = 0; i < 3; ++i) {
    for (j = 0; j < elements; ++j) all[i][j] = (float)((j * (i + 3) + j / 11) % 7);
    if (on_device[i]) clReleaseMemObject(on_device[i]);
    on_device[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, all[i], 0);
  }
}

static void compare(CLBlastStatusCode status, cl_event event) {
  int i;
  wrong += status != CLBlastSuccess || clWaitForEvents(1, &event) != CL_SUCCESS;
  clReleaseEvent(event);
  clEnqueueReadBuffer(queue, on_device[2], CL_TRUE, 0, sizeof found, found, 0, 0, 0);
  for (i = 0; i < elements; ++i) wrong += found[i] != c[i];
}

static int at(int row, int column, int is_by_rows) {
  return offset + (is_by_rows ? row * leading + column : column * leading + row);
}

static CLBlastLayout layout(int by_rows) { return by_rows ? CLBlastLayoutRowMajor : CLBlastLayoutColMajor; }
static CLBlastTranspose option(int is_set) { return is_set ? CLBlastTransposeYes : CLBlastTransposeNo; }

static void gemm(int by_rows, int turns_a, int turns_b, int count) {
  cl_event event = 0;
  CLBlastStatusCode status;
  int i, l;
  upload();
  if (count == 1) {
    status = tuner_Sgemm(&state, layout(by_rows), option(turns_a), option(turns_b), m, n, k, 2, on_device[0],
                         offset, leading, on_device[1], offset, leading, 3, on_device[2], offset, leading,
                         &queue, &event);
  } else { /* which share B */
    status = tuner_SgemmStridedBatched(&state, layout(by_rows), option(turns_a), option(turns_b), m, n, k, 2,
                                       on_device[0], offset, leading, stride, on_device[1], offset, leading, 0,
                                       3, on_device[2], offset, leading, stride, batch, &queue, &event);
  }
  for (i = 0; i < count * m * n; ++i) {
    const int row = i % m, column = i / m % n, start = i / (m * n) * stride;
    float* sum = &c[start + at(row, column, by_rows)];
    *sum *= 3;
    for (l = 0; l < k; ++l)
      *sum += 2 * a[start + at(row, l, by_rows != turns_a)] * b[at(l, column, by_rows != turns_b)];
  }
  compare(status, event);
}

static void gemv(int by_rows, int turns) {
  enum { rows = 140, columns = 70 };
  const int step = by_rows ? columns : rows;
  cl_event event = 0;
  CLBlastStatusCode status;
  int i, j;
  upload();
  status = tuner_Sgemv(&state, layout(by_rows), option(turns), rows, columns, 2, on_device[0], offset,
                       (size_t)step, on_device[1], 1, 2, 1, on_device[2], 2, 3, &queue, &event);
  for (i = 0; i < rows; ++i) {
    for (j = 0; j < columns; ++j)
      c[2 + 3 * (turns ? j : i)] += 2 * a[offset + (by_rows ? i * step + j : j * step + i)] * b[1 + 2 * (turns ? i : j)];
  }
  compare(status, event);
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  int form, has_gemm = 0, has_gemv = 0;
  size_t i;
  clGetPlatformIDs(1, &platform, 0);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
  context = clCreateContext(0, 1, &device, 0, 0, 0);
  tuner_apply(&state, device);
  for (form = 0; form < 16; ++form) {
    if (form % 8 == 0) queue = clCreateCommandQueue(context, device, 0, 0);
    gemm(form & 1, form >> 1 & 1, form >> 2 & 1, 1 + form / 8);
    gemv(form & 1, form >> 1 & 1);
  }
  for (i = 0; i < sizeof state.native.gemm / sizeof *state.native.gemm; ++i) has_gemm |= state.native.gemm[i].program != 0;
  for (i = 0; i < sizeof state.native.gemv / sizeof *state.native.gemv; ++i) has_gemv |= state.native.gemv[i].program != 0;
  printf("%d wrong; native: gemm %d, gemv %d; too small: %d; ", wrong, has_gemm, has_gemv,
         (int)tuner_Sgemm(&state, layout(0), option(0), option(0), m, n, k, 1, on_device[0], 0, m, on_device[1], 0,
                          k, 0, on_device[2], elements - 1, m, &queue, 0));
  printf("one C: %d\n", (int)tuner_SgemmStridedBatched(&state, layout(0), option(0), option(0), m, n, k, 1, on_device[0],
                                                       0, m, 0, on_device[1], 0, k, 0, 0, on_device[2], 0, m, 0, batch,
                                                       &queue, 0));
  tuner_release(&state);
  return 0;
}
