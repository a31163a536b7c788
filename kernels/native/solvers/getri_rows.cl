// The inverse by a work-item for each of its rows.
#if REGISTERS

// Where a column is after all swaps.
INLINE int place_of(int column, __global const int* pivots) {
#if PIVOTS
#pragma unroll 32
  for (int j = N - 1; j >= 0; --j) {
    const int other = pivots[j] - 1;
    column = column == j ? other : column == other ? j : column;
  }
#endif
  return column;
}

#if REGISTERS == 1

// It holds the whole row, and the factors lie in local memory.
__kernel GROUP_OF(N * MATRICES, 1)
void getri_small(int batch, __global number* matrices, int lda, long stride,
                 __global const int* pivots, __global int* info) {
  __local number all_factors[MATRICES][N * PADDED(N) + 4] ALIGNED;  // apart, in other banks
  __local int all_places[MATRICES][PADDED(N)] ALIGNED;
  const int id = (uint)get_local_id(0) % N;
  const int slot = (uint)get_local_id(0) / N;
  const size_t matrix = get_group_id(0) * MATRICES + slot;
  const bool is_live = matrix < batch;
  __global number* a = matrices + matrix * stride;
  __local number* factors = all_factors[slot];
  __local int* places = all_places[slot];

  if (is_live) {
#pragma unroll
    for (int c = 0; c < N; ++c) factors[c * PADDED(N) + id] = a[c * lda + id];
    places[id] = place_of(id, pivots + matrix * N);
  }
  BARRIER(BOTH_FENCES);
  if (!is_live) return;

  number x[N];
  int first_zero = 0;
#pragma unroll
  for (int c = 0; c < N; ++c) {
    number value = c == id ? ONE : ZERO;
#pragma unroll
    for (int l = 0; l < N; ++l) {
      if (l < c) value = less_product(value, x[l], factors[c * PADDED(N) + l]);
    }
    const number pivot = factors[c * PADDED(N) + c];
    if (first_zero == 0 && is_zero(pivot)) first_zero = c + 1;
    x[c] = quotient(value, pivot);
  }
  if (id == 0) info[matrix] = first_zero;
  if (first_zero != 0) return;
#pragma unroll
  for (int c = N - 1; c >= 0; --c) {
#pragma unroll
    for (int l = N - 1; l >= 0; --l) {
      if (l > c) x[c] = less_product(x[c], x[l], factors[c * PADDED(N) + l]);
    }
    a[(PIVOTS ? places[c] : c) * lda + id] = x[c];
  }
}

#else

// The factors' block at `row` and `column`. Past their end they go on as the identity.
INLINE void stage_factors(int id, __global const number* a, int lda, int n, int row, int column,
                          __local number* block) {
  BARRIER(CLK_LOCAL_MEM_FENCE);
#pragma unroll 8
  for (int done = 0; done < BLOCK * BLOCK; done += N) {
    const uint at = done + id;
    const int r = row + at % BLOCK;
    const int c = column + at / BLOCK;
    if (at < BLOCK * BLOCK) block[at] = max(r, c) < n ? a[c * lda + r] : r == c ? ONE : ZERO;
  }
  BARRIER(CLK_LOCAL_MEM_FENCE);
}

INLINE void take_out(number* x, const number* solved, __local const number* block) {
#pragma unroll
  for (int c = 0; c < BLOCK; ++c) {
#pragma unroll
    for (int l = 0; l < BLOCK; ++l) x[c] = less_product(x[c], solved[l], block[c * BLOCK + l]);
  }
}

// It holds BLOCK elements at a time. The rest of the row waits in scratch memory.
__kernel GROUP_OF(N * MATRICES, 1)
void getri_strips(int batch, __global number* matrices, int lda, long stride, __global const int* pivots,
                  __global int* info, __global number* inverses) {
  __local number blocks[MATRICES][BLOCK * BLOCK + 4] ALIGNED;  // apart, in other banks
  __local int all_places[MATRICES][N];
  __local int first_zeros[MATRICES];
  const int id = (uint)get_local_id(0) % N;
  const int slot = (uint)get_local_id(0) / N;
  const size_t matrix = get_group_id(0) * MATRICES + slot;
  const bool is_live = matrix < batch;
  __global number* a = matrices + matrix * stride;
  __global number* row = inverses + matrix * N * N + id;
  __local number* block = blocks[slot];
  __local int* places = all_places[slot];

  if (id == 0) first_zeros[slot] = N;
  if (is_live) places[id] = place_of(id, pivots + matrix * N);
  BARRIER(CLK_LOCAL_MEM_FENCE);
  if (is_live && is_zero(a[id * lda + id])) atomic_min(first_zeros + slot, id);
  BARRIER(CLK_LOCAL_MEM_FENCE);
  const bool is_regular = first_zeros[slot] == N;
  if (is_live && id == 0) info[matrix] = is_regular ? 0 : first_zeros[slot] + 1;
  const int n = is_live && is_regular ? N : 0;  // the others only keep step

  number x[BLOCK];
  number solved[BLOCK];
  for (int first = 0; first < N; first += BLOCK) {
#pragma unroll
    for (int c = 0; c < BLOCK; ++c) x[c] = first + c == id ? ONE : ZERO;
    for (int other = 0; other < first; other += BLOCK) {
      const bool has_begun = id < other + BLOCK;  // a row of U's inverse is 0 up to the diagonal
      load_row(row + other * N, N, has_begun ? n : 0, solved, BLOCK);
      stage_factors(id, a, lda, n, other, first, block);
      if (has_begun) take_out(x, solved, block);
    }
    stage_factors(id, a, lda, n, first, first, block);
    if (id < first + BLOCK) solve_upper(x, block);
    store_row(row + first * N, N, n - first, x, BLOCK);
  }

  for (int first = (N - 1) / BLOCK * BLOCK; first >= 0; first -= BLOCK) {
    load_row(row + first * N, N, n - first, x, BLOCK);
    for (int other = first + BLOCK; other < N; other += BLOCK) {
      load_row(row + other * N, N, n - other, solved, BLOCK);
      stage_factors(id, a, lda, n, other, first, block);
      take_out(x, solved, block);
    }
    stage_factors(id, a, lda, n, first, first, block);
    solve_lower(x, block);
    store_row(row + first * N, N, n - first, x, BLOCK);
  }

  BARRIER(CLK_GLOBAL_MEM_FENCE);
  for (int first = 0; first < n; first += BLOCK) {
    load_row(row + first * N, N, N - first, x, BLOCK);
#pragma unroll
    for (int c = 0; c < BLOCK; ++c) {
      if (first + c < N) a[places[first + c] * lda + id] = x[c];
    }
  }
}

#endif
#endif
