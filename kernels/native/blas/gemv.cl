// y = alpha op(A) x + beta y, for a column-major A of m rows and n columns. The grid's first axis
// divides y. Its second splits the sums into parts of `part_terms`, which add_parts then adds.

#define GEMV_ARGUMENTS                                                                          \
  int m, int n, int part_terms, int lanes, real alpha, __global const real* restrict a,         \
      int offset_a, int lda, __global const real* restrict x, int offset_x, int inc_x, real beta, \
      __global real* y, int offset_y, int inc_y, __global real* parts

typedef JOIN(real, VECTOR) vector;

// Of the i-th of y's `outputs` numbers.
#define PUT(i, outputs, sum)                                \
  if (get_num_groups(1) > 1) {                              \
    parts[get_group_id(1) * (outputs) + (i)] = (sum);       \
  } else {                                                  \
    update(y + offset_y + (i) * inc_y, alpha * (sum), beta); \
  }

INLINE real total_of(vector values) {
  real each[VECTOR];
  VSTORE(VECTOR)(values, 0, each);
#pragma unroll
  for (int half_width = VECTOR / 2; half_width > 0; half_width /= 2) {
#pragma unroll
    for (int i = 0; i < half_width; ++i) each[i] += each[i + half_width];
  }
  return each[0];
}

#if VARIANT == 0

// For a GPU. `lanes` neighbouring work-items, a power of two, read a column together. The
// work-group's other work-items take the columns beside it.

// The first `count` numbers of a vector that lie `step` apart, and zeros.
INLINE vector get_some(__global const real* from, int step, int count) {
  real each[VECTOR];
#pragma unroll
  for (int i = 0; i < VECTOR; ++i) each[i] = i < count ? from[i * step] : 0;
  return VLOAD(VECTOR)(0, each);
}

__kernel GROUP_OF(ITEMS, 1) void gemv_n(GEMV_ARGUMENTS) {
  __local real shares[ITEMS * VECTOR] ALIGNED;
  const uint id = get_local_id(0);
  const uint step = ITEMS / (uint)lanes;
  const uint row = (get_group_id(0) * lanes + (id & (lanes - 1))) * VECTOR;
  const uint first = get_group_id(1) * part_terms;
  const uint end = alpha == 0 || row >= m ? 0 : min(first + part_terms, (uint)n);
  a += offset_a + (size_t)row;
  x += offset_x;

  vector sums = 0;
  uint column = first + id / lanes;
  if (row + VECTOR <= m && is_aligned(a, lda, VECTOR)) {
#pragma unroll UNROLL
    for (; column < end; column += step) sums += GET_ALIGNED(VECTOR, a + column * lda) * x[column * inc_x];
  } else {
#pragma unroll UNROLL
    for (; column < end; column += step) sums += get_some(a + column * lda, 1, m - row) * x[column * inc_x];
  }

  ((__local vector*)shares)[id] = sums;
  for (uint apart = ITEMS / 2; apart >= lanes; apart /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < apart) ((__local vector*)shares)[id] += ((__local vector*)shares)[id + apart];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = id; i < lanes * VECTOR; i += ITEMS) {
    const uint output = get_group_id(0) * lanes * VECTOR + i;
    if (output < m) { PUT(output, m, shares[i]) }
  }
}

__kernel GROUP_OF(ITEMS, 1) void gemv_t(GEMV_ARGUMENTS) {
  __local real shares[ITEMS];
  const uint id = get_local_id(0);
  const uint lane = id & (lanes - 1);
  const uint column = get_group_id(0) * (ITEMS / (uint)lanes) + id / lanes;
  const uint first = get_group_id(1) * part_terms;
  const uint end = alpha == 0 || column >= n ? 0 : min(first + part_terms, (uint)m);
  a += offset_a + column * (size_t)lda;
  x += offset_x;

  vector sums = 0;
  uint row = first + lane * VECTOR;
  if (inc_x == 1 && is_aligned(a, 0, VECTOR) && is_aligned(x, 0, VECTOR)) {
#pragma unroll UNROLL
    for (; row + VECTOR <= end; row += lanes * VECTOR) sums += GET_ALIGNED(VECTOR, a + row) * GET_ALIGNED(VECTOR, x + row);
  }
#pragma unroll 2
  for (; row < end; row += lanes * VECTOR) sums += get_some(a + row, 1, end - row) * get_some(x + row * inc_x, inc_x, end - row);

  shares[id] = total_of(sums);
  for (uint apart = lanes / 2; apart > 0; apart /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < apart) shares[id] += shares[id + apart];
  }
  if (lane == 0 && column < n) { PUT(column, n, shares[id]) }
}

#else

// For a processor. A work-group is one work-item. It has up to TILE numbers of y, and reads UNROLL
// columns side by side.

INLINE void add_columns(__global const real* a, size_t lda, __global const real* x, size_t inc_x, int columns, int rows,
                        __local real* sums) {
  real factors[UNROLL];
#pragma unroll
  for (int j = 0; j < columns; ++j) factors[j] = x[j * inc_x];
  int row = 0;
#pragma unroll 1
  for (; row + VECTOR <= rows; row += VECTOR) {
    vector sum = *(__local vector*)(sums + row);
#pragma unroll
    for (int j = 0; j < columns; ++j) sum += GET(VECTOR, a + j * lda + row) * factors[j];
    *(__local vector*)(sums + row) = sum;
  }
#pragma unroll 1
  for (; row < rows; ++row) {
#pragma unroll
    for (int j = 0; j < columns; ++j) sums[row] += a[j * lda + row] * factors[j];
  }
}

__kernel GROUP_OF(1, 1) void gemv_n(GEMV_ARGUMENTS) {
  __local real sums[TILE] ALIGNED;
  const int each = share_of(m, get_num_groups(0), VECTOR);
  const long first_row = get_group_id(0) * each;
  const int rows = min((long)each, m - first_row);
  long column = get_group_id(1) * part_terms;
  const long end = alpha == 0 ? 0 : min(column + part_terms, (long)n);
  a += offset_a + first_row;
  x += offset_x;

  for (int row = 0; row < rows; ++row) sums[row] = 0;
  for (; column + UNROLL <= end; column += UNROLL) add_columns(a + column * lda, lda, x + column * inc_x, inc_x, UNROLL, rows, sums);
  for (; column < end; ++column) add_columns(a + column * lda, lda, x + column * inc_x, inc_x, 1, rows, sums);
  for (int row = 0; row < rows; ++row) { PUT(first_row + row, m, sums[row]) }
}

INLINE void add_products(__global const real* a, size_t lda, __local const real* x, int columns, int rows, __local real* sums) {
  vector each[UNROLL];
#pragma unroll
  for (int j = 0; j < columns; ++j) each[j] = 0;
  int row = 0;
#pragma unroll 1
  for (; row + VECTOR <= rows; row += VECTOR) {
#pragma unroll
    for (int j = 0; j < columns; ++j) each[j] += GET(VECTOR, a + j * lda + row) * *(__local const vector*)(x + row);
  }
  real totals[UNROLL];
#pragma unroll
  for (int j = 0; j < columns; ++j) totals[j] = total_of(each[j]);
#pragma unroll 1
  for (; row < rows; ++row) {
#pragma unroll
    for (int j = 0; j < columns; ++j) totals[j] += a[j * lda + row] * x[row];
  }
#pragma unroll
  for (int j = 0; j < columns; ++j) sums[j] += totals[j];
}

__kernel GROUP_OF(1, 1) void gemv_t(GEMV_ARGUMENTS) {
  __local real sums[TILE];
  __local real packed_x[TILE] ALIGNED;
  const int each = share_of(n, get_num_groups(0), 1);
  const long first_column = get_group_id(0) * each;
  const int columns = min((long)each, n - first_column);
  const long first = get_group_id(1) * part_terms;
  const long end = alpha == 0 ? 0 : min(first + part_terms, (long)m);
  a += offset_a + first_column * lda;

  for (int j = 0; j < columns; ++j) sums[j] = 0;
  for (long row = first; row < end; row += TILE) {
    const int rows = min((long)TILE, end - row);
    for (int i = 0; i < rows; ++i) packed_x[i] = x[offset_x + (row + i) * inc_x];
    int j = 0;
    for (; j + UNROLL <= columns; j += UNROLL) add_products(a + j * (size_t)lda + row, lda, packed_x, UNROLL, rows, sums + j);
    for (; j < columns; ++j) add_products(a + j * (size_t)lda + row, lda, packed_x, 1, rows, sums + j);
  }
  for (int j = 0; j < columns; ++j) { PUT(first_column + j, n, sums[j]) }
}

#endif
