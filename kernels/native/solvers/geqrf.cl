// QR factorisation by Householder reflectors, of each matrix of a batch. A reflector is
// I - tau v v^H, where v begins with a 1 that is not stored, and R's diagonal is real.

// A column is multiplied by this power of two, so that its squares stay in range.
INLINE real scale_for(real largest) {
#if REAL_BYTES == 8
  return as_double((2046 - clamp(as_long(largest) >> 52, 1L, 2045L)) << 52);
#else
  return as_float((254 - clamp(as_int(largest) >> 23, 1, 253)) << 23);
#endif
}

typedef struct {
  number tau;
  number diagonal;
  number factor;  // makes v of the scaled column
} Reflector;

// From the column's head, and the sum of the squares of its scaled tail.
INLINE Reflector reflector_for(number head, bool has_tail, real scale, real squares) {
  Reflector made = {ZERO, head, ZERO};
  if (!has_tail && is_real(head)) return made;
  head *= scale;
  const real beta = -copysign(sqrt(squared(head) + squares), real_part(head));
  made.tau = (beta * ONE - head) / beta;
  made.diagonal = beta / scale * ONE;
  made.factor = quotient(ONE, head - beta * ONE);
  return made;
}

#if REGISTERS

#define STEPS (M < N ? M : N)

// A work-item holds a column. Its turn ends with that in local memory, for the others to apply
// and to store.
__kernel GROUP_OF(N * MATRICES, 1)
void geqrf_small(int batch, __global number* matrices, int lda, long stride, __global number* taus) {
  __local number all_shown[2][MATRICES][PADDED(M + 1)] ALIGNED;  // with tau at the end
  const int id = (uint)get_local_id(0) % N;
  const int slot = (uint)get_local_id(0) / N;
  const size_t matrix = get_group_id(0) * MATRICES + slot;
  const bool is_live = matrix < batch;
  __global number* a = matrices + matrix * stride;

  number column[M];
#pragma unroll
  for (int r = 0; r < M; ++r) column[r] = is_live ? a[id * lda + r] : ZERO;
  BARRIER(CLK_GLOBAL_MEM_FENCE);

#pragma unroll
  for (int j = 0; j < STEPS; ++j) {
    __local number* shown = all_shown[j % 2][slot];
    if (id == j) {
      real tail = 0;
#pragma unroll
      for (int r = 0; r < M; ++r) {
        if (r > j) tail = fmax(tail, largest_part(column[r]));
      }
      const real scale = scale_for(fmax(tail, largest_part(column[j])));
      real squares = 0;
#pragma unroll
      for (int r = 0; r < M; ++r) {
        if (r > j) squares += squared(column[r] *= scale);
      }
      const Reflector reflector = reflector_for(column[j], tail != 0, scale, squares);
      column[j] = reflector.diagonal;
#pragma unroll
      for (int r = 0; r < M; ++r) shown[r] = r > j ? product(column[r], reflector.factor) : column[r];
      shown[M] = reflector.tau;
      if (is_live) taus[matrix * STEPS + j] = reflector.tau;
    }
    BARRIER(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int r = 0; r < M; r += N) {
      if (is_live && r + id < M) a[j * lda + r + id] = shown[r + id];
    }
    // The columns before j are stored already, so it does no harm that they take part.
    number dot = -column[j];
#pragma unroll
    for (int r = 0; r < M; ++r) {
      if (r > j) dot = less_product(dot, conjugate(shown[r]), column[r]);
    }
    const number weight = product(conjugate(shown[M]), -dot);
    column[j] -= weight;
#pragma unroll
    for (int r = 0; r < M; ++r) {
      if (r > j) column[r] = less_product(column[r], shown[r], weight);
    }
  }
  if (!is_live || id < STEPS) return;
#pragma unroll
  for (int r = 0; r < M; ++r) a[id * lda + r] = column[r];
}

#else

#define LANES (ITEMS > BLOCK ? ITEMS / BLOCK : 1)  // work-items that share a column of the panel

INLINE real over_group(real value, bool wants_largest, __local real* values) {
  const int id = get_local_id(0);
  values[id] = value;
  BARRIER(CLK_LOCAL_MEM_FENCE);
  for (int other = ITEMS / 2; other > 0; other /= 2) {
    if (id < other)
      values[id] = wants_largest ? fmax(values[id], values[id + other]) : values[id] + values[id + other];
    BARRIER(CLK_LOCAL_MEM_FENCE);
  }
  return values[0];
}

// Factorises the `width` columns from j on.
__kernel GROUP_OF(ITEMS, 1)
void geqrf_panel(int m, int steps, int j, int width, __global number* matrices, int lda, long stride,
                 __global number* taus) {
  __local real tails[ITEMS];
  __local real sums[ITEMS];
  __local number dots[BLOCK][LANES];
  const int id = get_local_id(0);
  const int lane = id % LANES;
  const size_t matrix = get_group_id(0);
  __global number* a = matrices + matrix * stride + j * lda + j;
  const int height = m - j;

  for (int c = 0; c < width; ++c) {
    __global number* v = a + c * lda;
    const number head = v[c];
    real tail = 0;
    for (int r = c + 1 + id; r < height; r += ITEMS) tail = fmax(tail, largest_part(v[r]));
    tail = over_group(tail, true, tails);
    const real scale = scale_for(fmax(tail, largest_part(head)));
    real squares = 0;
    for (int r = c + 1 + id; r < height; r += ITEMS) squares += squared(v[r] * scale);
    const Reflector reflector = reflector_for(head, tail != 0, scale, over_group(squares, false, sums));
    for (int r = c + 1 + id; r < height; r += ITEMS) v[r] = product(v[r] * scale, reflector.factor);
    BARRIER(BOTH_FENCES);

    if (id == 0) {
      v[c] = reflector.diagonal;
      taus[matrix * steps + j + c] = reflector.tau;
    }
    for (int later = c + 1 + id / LANES; later < width; later += ITEMS / LANES) {
      __global const number* column = a + later * lda;
      number dot = lane == 0 ? -column[c] : ZERO;
#pragma unroll 4
      for (int r = c + 1 + lane; r < height; r += LANES) dot = less_product(dot, conjugate(v[r]), column[r]);
      dots[later][lane] = dot;
    }
    BARRIER(BOTH_FENCES);
    for (int later = c + 1 + id / LANES; later < width; later += ITEMS / LANES) {
      __global number* column = a + later * lda;
      number dot = ZERO;
      for (int each = 0; each < LANES; ++each) dot -= dots[later][each];
      const number weight = product(conjugate(reflector.tau), dot);
      if (lane == 0) column[c] -= weight;
      for (int r = c + 1 + lane; r < height; r += LANES) column[r] = less_product(column[r], v[r], weight);
    }
    BARRIER(BOTH_FENCES);
  }
}

// The products of the panel's reflectors with each other and with the columns to their right.
__kernel GROUP_OF(SIDE, SIDE)
void geqrf_gram(int m, int n, int j, int width, __global const number* matrices, int lda, long stride,
                __global number* grams) {
  __local number space[TILE_SPACE];
  const Share share = share_of(tiles_for(width, n - j));
  const Factor rest = factor_of(matrices + share.matrix * stride + j * lda + j, lda, width);
  multiply_tile(share.group, width, n - j, m - j, rest, rest, true, grams + share.matrix * n * BLOCK,
                BLOCK, space);
}

// A work-item turns a column's products into how much of each reflector that column loses.
__kernel GROUP_OF(ITEMS, 1)
void geqrf_weigh(int n, int steps, int j, int width, __global const number* taus, __global number* grams) {
  __local number overlaps[BLOCK * BLOCK] ALIGNED;
  const Share share = share_of(groups_for(n - j - width, ITEMS));
  __global number* gram = grams + share.matrix * n * BLOCK;
  stage_block(gram, BLOCK, width, overlaps);
  const int nth = width + share.group * ITEMS + get_local_id(0);
  if (nth >= n - j) return;

  __global number* column = gram + nth * BLOCK;
  number x[BLOCK];
#pragma unroll
  for (int r = 0; r < BLOCK; ++r) x[r] = r < width ? column[r] : ZERO;
#pragma unroll
  for (int l = 0; l < BLOCK; ++l) {
    if (l < width) column[l] = x[l] = product(conjugate(taus[share.matrix * steps + j + l]), x[l]);
#pragma unroll
    for (int r = 0; r < BLOCK; ++r) {
      if (r > l) x[r] = less_product(x[r], overlaps[l * BLOCK + r], x[l]);
    }
  }
}

__kernel GROUP_OF(SIDE, SIDE)
void geqrf_update(int m, int n, int j, int width, __global number* matrices, int lda, long stride,
                  __global const number* grams) {
  __local number space[TILE_SPACE];
  const Share share = share_of(tiles_for(m - j, n - j - width));
  __global number* a = matrices + share.matrix * stride + j * lda + j;
  multiply_tile(share.group, m - j, n - j - width, width, factor_of(a, lda, width),
                factor_of(grams + (share.matrix * n + width) * BLOCK, BLOCK, 0), false, a + width * lda,
                lda, space);
}

#endif
