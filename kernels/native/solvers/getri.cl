// Replaces each LU factorisation of a batch by its matrix's inverse, as LAPACK does: it solves
// X U = I and then X L = X, and swaps the columns. With a zero in U's diagonal nothing is changed.

// For BLOCK elements of a row of X, and a block on the factors' diagonal.
INLINE void solve_upper(number* x, __local const number* block) {
#pragma unroll
  for (int c = 0; c < BLOCK; ++c) {
#pragma unroll
    for (int l = 0; l < BLOCK; ++l) {
      if (l < c) x[c] = less_product(x[c], x[l], block[c * BLOCK + l]);
    }
    x[c] = quotient(x[c], block[c * BLOCK + c]);
  }
}

INLINE void solve_lower(number* x, __local const number* block) {
#pragma unroll
  for (int c = BLOCK - 1; c >= 0; --c) {
#pragma unroll
    for (int l = BLOCK - 1; l >= 0; --l) {
      if (l > c) x[c] = less_product(x[c], x[l], block[c * BLOCK + l]);
    }
  }
}

#if REGISTERS != 1

__kernel GROUP_OF(ITEMS, 1)
void getri_inspect(int n, int batch, __global const number* matrices, int lda, long stride,
                   __global int* info) {
  const size_t matrix = get_global_id(0);
  if (matrix >= batch) return;
  int first_zero = 0;
#pragma unroll 8
  for (int c = n - 1; c >= 0; --c) {
    if (is_zero(matrices[matrix * stride + c * lda + c])) first_zero = c + 1;
  }
  info[matrix] = first_zero;
}

// Moves the factors to scratch memory, and leaves the identity. A work-group takes BLOCK columns.
__kernel GROUP_OF(ITEMS, 1)
void getri_begin(int n, __global number* restrict matrices, int lda, long stride,
                 __global const int* info, __global number* restrict all_factors) {
  const Share share = share_of(groups_for(n, BLOCK));
  if (info[share.matrix] != 0) return;
  __global number* a = matrices + share.matrix * stride;
  __global number* factors = all_factors + share.matrix * n * n;
  for (int c = share.group * BLOCK; c < min(n, (share.group + 1) * BLOCK); ++c) {
    for (int r = get_local_id(0); r < n; r += ITEMS) {
      factors[c * n + r] = a[c * lda + r];
      a[c * lda + r] = r == c ? ONE : ZERO;
    }
  }
}

// A work-item takes a row of the columns from j on, and solves with the diagonal block of U or of L.
__kernel GROUP_OF(ITEMS, 1)
void getri_solve(int n, int rows, int j, int width, int is_upper, __global number* matrices, int lda,
                 long stride, __global const int* info, __global const number* all_factors) {
  __local number block[BLOCK * BLOCK] ALIGNED;
  const Share share = share_of(groups_for(rows, ITEMS));
  const bool is_singular = info[share.matrix] != 0;
  stage_block(all_factors + share.matrix * n * n + j * n + j, n, is_singular ? 0 : width, block);
  const int r = share.group * ITEMS + get_local_id(0);
  if (is_singular || r >= rows) return;

  __global number* row = matrices + share.matrix * stride + j * lda + r;
  number x[BLOCK];
  load_row(row, lda, width, x, BLOCK);
  if (is_upper) {
    solve_upper(x, block);
  } else {
    solve_lower(x, block);
  }
  store_row(row, lda, width, x, BLOCK);
}

// Takes the solved columns out of the `columns` that begin at `first`.
__kernel GROUP_OF(SIDE, SIDE)
void getri_update(int n, int rows, int j, int width, int first, int columns, __global number* matrices,
                  int lda, long stride, __global const int* info, __global const number* all_factors) {
  __local number space[TILE_SPACE];
  const Share share = share_of(tiles_for(rows, columns));
  __global number* a = matrices + share.matrix * stride;
  __global const number* factors = all_factors + share.matrix * n * n;
  multiply_tile(share.group, rows, info[share.matrix] == 0 ? columns : 0, width,
                factor_of(a + j * lda, lda, 0), factor_of(factors + first * n + j, n, 0), false,
                a + first * lda, lda, space);
}

__kernel GROUP_OF(ITEMS, 1)
void getri_swap(int n, __global number* matrices, int lda, long stride, __global const int* pivots,
                __global const int* info) {
  const Share share = share_of(groups_for(n, ITEMS));
  const int r = share.group * ITEMS + get_local_id(0);
  if (info[share.matrix] != 0 || r >= n) return;
  __global number* row = matrices + share.matrix * stride + r;
  for (int c = n - 1; c >= 0; --c) {
    const int other = pivots[share.matrix * n + c] - 1;
    const number value = row[other * lda];
    row[other * lda] = row[c * lda];
    row[c * lda] = value;
  }
}

#endif
