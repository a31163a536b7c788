// gemm for a processor. A work-group is one work-item, and computes up to TILE_M x TILE_N of C. For
// each TILE_K terms it packs its rows of A into panels of ITEM_M rows, which stay in the second
// cache, and sweeps them past ITEM_N columns of B at a time, which stay in the first. The
// ITEM_M x ITEM_N sums are vectors in registers. The grid's third axis is as in gemm_tiles.cl.
#if VARIANT == 1

#define VECTORS_M (ITEM_M / VECTOR_M)
#define PANEL ((TILE_K + 1) * ITEM_M)  // a power of two would put all panels in the same cache sets
#define STRIP (8 * ITEM_N)             // the columns of B that are packed at once, if it is transposed
#define PITCH_B (TILE_K + 16)

typedef JOIN(real, VECTOR_M) vector_m;

// OpenCL's own prefetch does nothing in PoCL. Packing reads short runs, which the processor does not
// foresee.
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address), 0, 2)
#else
#define PREFETCH(address)
#endif

// The first `count` numbers of a vector, and zeros.
INLINE vector_m get_some(__global const stored* from, int count) {
  if (count >= VECTOR_M) return GET(VECTOR_M, from);
  real each[VECTOR_M];
  VSTORE(VECTOR_M)((vector_m)0, 0, each);
#pragma unroll 1
  for (int i = 0; i < count; ++i) each[i] = GET(1, from + i);
  return VLOAD(VECTOR_M)(0, each);
}

INLINE void transpose(vector_m lines[VECTOR_M]) {
#if VECTOR_M > 1
#pragma unroll
  for (int sorted = 1; sorted < VECTOR_M; sorted *= 2) {
    vector_m next[VECTOR_M];
#pragma unroll
    for (int i = 0; i < VECTOR_M / 2; ++i) {
      next[i] = (vector_m)(lines[2 * i].even, lines[2 * i + 1].even);
      next[i + VECTOR_M / 2] = (vector_m)(lines[2 * i].odd, lines[2 * i + 1].odd);
    }
#pragma unroll
    for (int i = 0; i < VECTOR_M; ++i) lines[i] = next[i];
  }
#endif
}

INLINE __local vector_m* place_in(__local real* panels, int row, int term) {
  return (__local vector_m*)(panels + (uint)row / ITEM_M * PANEL + term * ITEM_M + (uint)row % ITEM_M);
}

// Both fill the last panel up with zeros. Reading several columns at once hides the memory's delay.
INLINE void pack_columns(__global const stored* a, int lda, int rows, int terms, __local real* panels) {
  const int padded = groups_for(rows, ITEM_M) * ITEM_M;
  int term = 0;
  for (; term + 8 <= terms; term += 8) {
    for (int row = 0; row + VECTOR_M <= rows; row += VECTOR_M) {
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        PREFETCH(a + (term + i + 8) * (size_t)lda + row);
        place_in(panels, row, term)[i * VECTORS_M] = GET(VECTOR_M, a + (term + i) * (size_t)lda + row);
      }
    }
  }
  for (int row = 0; row < padded; row += VECTOR_M) {
#pragma unroll 1
    for (int i = row + VECTOR_M <= rows ? term : 0; i < terms; ++i)
      *place_in(panels, row, i) = get_some(a + i * (size_t)lda + row, rows - row);
  }
}

INLINE void pack_rows(__global const stored* a, int lda, int rows, int terms, __local real* panels) {
  const int padded = groups_for(rows, ITEM_M) * ITEM_M;
  for (int row = 0; row < padded; row += VECTOR_M) {
    // In place of a row past the last, that is read again. Its sums are never stored.
    __global const stored* lines[VECTOR_M];
#pragma unroll
    for (int i = 0; i < VECTOR_M; ++i) lines[i] = a + min(row + i, rows - 1) * (size_t)lda;
    int term = 0;
    for (; term + VECTOR_M <= terms; term += VECTOR_M) {
      vector_m block[VECTOR_M];
#pragma unroll
      for (int i = 0; i < VECTOR_M; ++i) {
        PREFETCH(lines[i] + VECTOR_M * (size_t)lda + term);
        block[i] = GET(VECTOR_M, lines[i] + term);
      }
      transpose(block);
#pragma unroll
      for (int i = 0; i < VECTOR_M; ++i) place_in(panels, row, term)[i * VECTORS_M] = block[i];
    }
#pragma unroll 1
    for (; term < terms; ++term) {
#pragma unroll
      for (int i = 0; i < VECTOR_M; ++i) ((__local real*)place_in(panels, row, term))[i] = GET(1, lines[i] + term);
    }
  }
}

// Copies `lines` of `length` numbers, and fills them up with zeros to `all_lines` of `all_length`.
INLINE void pack_b(__global const stored* b, int ldb, int length, int all_length, int lines, int all_lines,
                   __local real* to, int pitch) {
#pragma unroll 1
  for (int line = 0; line < all_lines; ++line, b += ldb, to += pitch) {
    const int inside = line < lines ? length : 0;
    int i = 0;
    for (; i + 8 <= inside; i += 8) {
      PREFETCH(b + ITEM_N * (size_t)ldb + i);
      vstore8(GET(8, b + i), 0, to + i);
    }
#pragma unroll 1
    for (; i < all_length; ++i) to[i] = i < inside ? GET(1, b + i) : 0;
  }
}

INLINE void add_term(__local const real* a, __local const real* b, int column_step, vector_m sums[ITEM_N][VECTORS_M]) {
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j) {
#pragma unroll
    for (int i = 0; i < VECTORS_M; ++i) sums[j][i] += ((__local const vector_m*)a)[i] * b[j * column_step];
  }
}

INLINE void multiply(__local const real* a, __local const real* b, int term_step, int column_step, int terms,
                     vector_m sums[ITEM_N][VECTORS_M]) {
#pragma unroll 1
  for (; terms >= UNROLL; terms -= UNROLL, a += UNROLL * ITEM_M, b += UNROLL * term_step) {
#pragma unroll
    for (int term = 0; term < UNROLL; ++term) add_term(a + term * ITEM_M, b + term * term_step, column_step, sums);
  }
#pragma unroll 1
  for (; terms > 0; --terms, a += ITEM_M, b += term_step) add_term(a, b, column_step, sums);
}

// Adds a panel's product with ITEM_N columns to `rows` x `columns` of C.
static __attribute__((noinline))
void add_block(__local const real* a, __local const real* b, bool is_b_by_rows, int terms, int rows, int columns,
               real alpha, real beta, __global real* c, size_t ldc) {
  vector_m sums[ITEM_N][VECTORS_M];
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j) {
#pragma unroll
    for (int i = 0; i < VECTORS_M; ++i) sums[j][i] = 0;
  }
  if (is_b_by_rows) {
    multiply(a, b, STRIP, 1, terms, sums);
  } else {
    multiply(a, b, 1, PITCH_B, terms, sums);
  }
  if (rows >= ITEM_M && columns >= ITEM_N) {
#pragma unroll
    for (int j = 0; j < ITEM_N; ++j, c += ldc) {
#pragma unroll
      for (int i = 0; i < VECTORS_M; ++i) {
        const vector_m values = alpha * sums[j][i];
        VSTORE(VECTOR_M)(beta == 0 ? values : values + beta * VLOAD(VECTOR_M)(i, c), i, c);
      }
    }
    return;
  }
  real each[ITEM_N][ITEM_M];
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j) {
#pragma unroll
    for (int i = 0; i < VECTORS_M; ++i) VSTORE(VECTOR_M)(alpha * sums[j][i], i, each[j]);
  }
#pragma unroll 1
  for (int j = 0; j < min(columns, ITEM_N); ++j, c += ldc) {
#pragma unroll 1
    for (int i = 0; i < min(rows, ITEM_M); ++i) update(c + i, each[j][i], beta);
  }
}

// `turns` has 1 for a transposed A, and 2 for a transposed B.
__kernel GROUP_OF(1, 1)
void gemm(int m, int n, int k, int part_k, int count, int has_parts, int turns, real alpha,
          __global const stored* a, int offset_a, int lda, int stride_a,
          __global const stored* b, int offset_b, int ldb, int stride_b, real beta,
          __global real* c, int offset_c, int ldc, int stride_c, __global real* parts) {
  __local real panels[TILE_M / ITEM_M * PANEL] ALIGNED;
  __local real strip[PITCH_B * STRIP] ALIGNED;
  const bool is_a_by_rows = turns & 1;
  const bool is_b_by_rows = turns & 2;

  const int each_m = share_of(m, get_num_groups(0), ITEM_M);
  const int each_n = share_of(n, get_num_groups(1), ITEM_N);
  const long first_row = get_group_id(0) * each_m;
  const long first_column = get_group_id(1) * each_n;
  if (first_row >= m || first_column >= n) return;
  const int rows = min(each_m, (int)(m - first_row));
  const int columns = min(each_n, (int)(n - first_column));
  const long product = get_group_id(2) / count;
  const long first_term = get_group_id(2) % count * part_k;
  int terms_left = alpha == 0 ? 0 : min(part_k, (int)(k - first_term));
  const int each_k = terms_left == 0 ? 0 : share_of(terms_left, (terms_left - 1) / TILE_K + 1, 1);

  const long a_step = is_a_by_rows ? 1 : lda;  // from term to term
  const long b_step = is_b_by_rows ? ldb : 1;
  a += offset_a + product * stride_a + first_term * a_step + first_row * (is_a_by_rows ? lda : 1);
  b += offset_b + product * stride_b + first_term * b_step + first_column * (is_b_by_rows ? 1 : ldb);
  if (has_parts) ldc = m, alpha = 1, beta = 0;
  c = has_parts ? parts + get_group_id(2) * m * n : c + offset_c + product * stride_c;
  c += first_column * ldc + first_row;

  do {
    const int terms = min(each_k, terms_left);
    if (is_a_by_rows) {
      pack_rows(a, lda, rows, terms, panels);
    } else {
      pack_columns(a, lda, rows, terms, panels);
    }
#pragma unroll 1
    for (int column = 0; column < columns; column += ITEM_N) {
      const int left = columns - column;
      if (!is_b_by_rows) {
        pack_b(b + column * (size_t)ldb, ldb, terms, terms, left, ITEM_N, strip, PITCH_B);
      } else if (column % STRIP == 0) {
        const int width = min(left, STRIP);
        pack_b(b + column, ldb, width, groups_for(width, ITEM_N) * ITEM_N, terms, terms, strip, STRIP);
      }
#pragma unroll 1
      for (int row = 0; row < rows; row += ITEM_M) {
        add_block(panels + row / ITEM_M * PANEL, strip + (is_b_by_rows ? column % STRIP : 0), is_b_by_rows, terms,
                  rows - row, left, alpha, beta, c + column * (size_t)ldc + row, ldc);
      }
    }
    a += terms * a_step;
    b += terms * b_step;
    beta = 1;
    terms_left -= terms;
  } while (terms_left > 0);
}

#endif
