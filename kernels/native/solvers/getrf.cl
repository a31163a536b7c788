// LU factorisation, with or without partial pivoting, of each matrix of a batch: the blocked path.
#if REGISTERS != 1

// Of the work-items' candidates, the row of the largest; of equals, the first.
INLINE int best_row(real size, int row, __local real* sizes, __local int* rows) {
  const int id = get_local_id(0);
  sizes[id] = size;
  rows[id] = row;
  BARRIER(BOTH_FENCES);
  for (int other = ITEMS / 2; other > 0; other /= 2) {
    if (id < other && (sizes[id + other] > sizes[id] ||
                       (sizes[id + other] == sizes[id] && rows[id + other] < rows[id]))) {
      sizes[id] = sizes[id + other];
      rows[id] = rows[id + other];
    }
    BARRIER(CLK_LOCAL_MEM_FENCE);
  }
  return rows[0];
}

// Factorises the `width` columns from j on, in Crout's order, which writes each element only twice.
__kernel GROUP_OF(ITEMS, 1)
void getrf_panel(int m, int steps, int j, int width, __global number* matrices, int lda, long stride,
                 __global int* pivots, __global int* info) {
  __local number upper[BLOCK][BLOCK];  // by columns
  __local number top[BLOCK];
  __local real sizes[ITEMS];
  __local int rows[ITEMS];
  const int id = get_local_id(0);
  const size_t matrix = get_group_id(0);
  __global number* a = matrices + matrix * stride + j * lda + j;
  const int height = m - j;
  if (id == 0 && j == 0) info[matrix] = 0;

  for (int c = 0; c < width; ++c) {
    real largest = -1;
    int best = c;
    for (int r = c + id; r < height; r += ITEMS) {
      number value = a[c * lda + r];
#pragma unroll 4
      for (int l = 0; l < c; ++l) value = less_product(value, a[l * lda + r], upper[c][l]);
      a[c * lda + r] = value;
      if (size_of(value) > largest) {
        largest = size_of(value);
        best = r;
      }
    }
#if PIVOTS
    best = best_row(largest, best, sizes, rows);
    if (id == 0) pivots[matrix * steps + j + c] = j + best + 1;
#else
    best = c;
    BARRIER(BOTH_FENCES);
#endif
    for (int l = id; l < width; l += ITEMS) {
      const number value = a[l * lda + best];
      a[l * lda + best] = a[l * lda + c];
      a[l * lda + c] = top[l] = value;
    }
    BARRIER(BOTH_FENCES);
    for (int later = c + 1 + id; later < width; later += ITEMS) {
      number value = top[later];
      for (int l = 0; l < c; ++l) value = less_product(value, top[l], upper[later][l]);
      a[later * lda + c] = upper[later][c] = value;
    }
    const number pivot = top[c];
    if (is_zero(pivot)) {
      if (id == 0 && info[matrix] == 0) info[matrix] = j + c + 1;
    } else {
      for (int r = c + 1 + id; r < height; r += ITEMS) a[c * lda + r] = quotient(a[c * lda + r], pivot);
    }
    BARRIER(BOTH_FENCES);
  }
}

// A work-item takes a column outside the panel: it swaps its rows, and right of the panel solves for U.
__kernel GROUP_OF(ITEMS, 1)
void getrf_solve(int n, int steps, int j, int width, __global number* matrices, int lda, long stride,
                 __global const int* pivots) {
  __local number lower[BLOCK * BLOCK] ALIGNED;
  const Share share = share_of(groups_for(n - width, ITEMS));
  __global number* a = matrices + share.matrix * stride;
  stage_block(a + j * lda + j, lda, width, lower);

  const int nth = share.group * ITEMS + get_local_id(0);
  if (nth >= n - width) return;
  __global number* column = a + (nth < j ? nth : nth + width) * lda;
  for (int r = j; PIVOTS && r < j + width; ++r) {
    const int other = pivots[share.matrix * steps + r] - 1;
    const number value = column[other];
    column[other] = column[r];
    column[r] = value;
  }
  if (nth < j) return;
  number x[BLOCK];
#pragma unroll
  for (int r = 0; r < BLOCK; ++r) x[r] = r < width ? column[j + r] : ZERO;
#pragma unroll
  for (int l = 0; l < BLOCK; ++l) {
#pragma unroll
    for (int r = 0; r < BLOCK; ++r) {
      if (r > l) x[r] = less_product(x[r], lower[l * BLOCK + r], x[l]);
    }
    if (l < width) column[j + l] = x[l];
  }
}

__kernel GROUP_OF(SIDE, SIDE)
void getrf_update(int m, int n, int j, int width, __global number* matrices, int lda, long stride) {
  __local number space[TILE_SPACE];
  const int next = j + width;
  const Share share = share_of(tiles_for(m - next, n - next));
  __global number* a = matrices + share.matrix * stride;
  multiply_tile(share.group, m - next, n - next, width, factor_of(a + j * lda + next, lda, 0),
                factor_of(a + next * lda + j, lda, 0), false, a + next * lda + next, lda, space);
}

#endif
