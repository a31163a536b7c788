// LU factorisation by a work-item for each row. It holds WIDTH columns at a time, which first catch
// up with the steps so far. Rows only swap their places, and are moved at the end.
#if REGISTERS

#define STEPS (M < N ? M : N)
#define WIDTH (REGISTERS == 1 ? N : BLOCK)
#define AHEAD (BLOCK < 8 ? BLOCK : 8)  // multipliers that are fetched together

// In a long column, each of a few scouts first searches a stretch. Odd ones start in different banks.
#define SCOUTS (M <= 32 ? 1 : M <= 128 ? 8 : 16)
#define STRETCH (SCOUTS == 1 ? M : (M + SCOUTS - 1) / SCOUTS | 1)

typedef struct {
  real sizes[PADDED(SCOUTS * STRETCH)];  // by place; -1 where there is no candidate
  real found_sizes[PADDED(SCOUTS)];
  int found_places[PADDED(SCOUTS)];
} Search;

INLINE int first_largest(__local const real* sizes, int from, int count) {
  int best = from;
  real largest = sizes[from];
#pragma unroll
  for (int r = 0; r < count; ++r) {
    if (r > from && sizes[r] > largest) {
      largest = sizes[r];
      best = r;
    }
  }
  return best;
}

INLINE int pivot_place(int id, int place, int j, real size, __local Search* search) {
  search->sizes[place] = SCOUTS == 1 || place >= j ? size : -1;
  BARRIER(CLK_LOCAL_MEM_FENCE);
#if SCOUTS == 1
  return first_largest(search->sizes, j, M);
#else
  if (id < SCOUTS) {
    const int found = id * STRETCH + first_largest(search->sizes + id * STRETCH, 0, STRETCH);
    search->found_sizes[id] = search->sizes[found];
    search->found_places[id] = found;
  }
  BARRIER(CLK_LOCAL_MEM_FENCE);
  // Among NaNs a finished row would win.
  return max(j, search->found_places[first_largest(search->found_sizes, 0, SCOUTS)]);
#endif
}

// From a multiple of four on, so that it is written as vectors.
INLINE void show_pivot_row(bool is_pivot, const number* row, int from, __local number* top) {
  if (is_pivot) {
#pragma unroll
    for (int c = 0; c < WIDTH; ++c) {
      if (c >= from / 4 * 4) top[c] = row[c];
    }
  }
  BARRIER(CLK_LOCAL_MEM_FENCE);
}

INLINE void eliminate(number* row, int from, number multiplier, __local const number* top) {
#pragma unroll
  for (int c = 0; c < WIDTH; ++c) {
    if (c >= from) row[c] = less_product(row[c], multiplier, top[c]);
  }
}

__kernel GROUP_OF(M * MATRICES, 1)
void getrf_rows(int batch, __global number* matrices, int lda, long stride, __global int* pivots,
                __global int* info) {
  __local Search searches[MATRICES] ALIGNED;
  // Steps use the two in turn, which saves a barrier. So AHEAD must be even.
  __local number pivot_rows[2][MATRICES][PADDED(WIDTH)] ALIGNED;
  const int id = (uint)get_local_id(0) % M;
  const int slot = (uint)get_local_id(0) / M;
  const size_t matrix = get_group_id(0) * MATRICES + slot;
  const bool is_live = matrix < batch;
  const int columns = is_live ? N : 0;
  __global number* a = matrices + matrix * stride;
  if (PIVOTS && M + id < SCOUTS * STRETCH) searches[slot].sizes[M + id] = -1;

  number row[WIDTH];
  int place = id;
  int own_pivot = 0;
  int first_zero = 0;
  load_row(a + id, lda, columns, row, WIDTH);
  for (int first = 0;;) {
    // Steps past the last change nothing that is stored. None is skipped, and no loop makes zero
    // turns, as PoCL miscompiles barriers that may be passed by.
#pragma unroll
    for (int c = 0; c < (WIDTH < STEPS ? WIDTH : STEPS); ++c) {
      const int j = first + c;
#if PIVOTS
      const int best = pivot_place(id, place, min(j, STEPS - 1), size_of(row[c]), searches + slot);
      if (j < STEPS) place = place == best ? j : place == j ? best : place;
      if (id == j) own_pivot = best + 1;
#endif
      __local number* top = pivot_rows[c % 2][slot];
      show_pivot_row(place == j, row, c, top);
      const number pivot = top[c];
      if (first_zero == 0 && j < STEPS && is_zero(pivot)) first_zero = j + 1;
      if (place > j) {
        row[c] = quotient(row[c], is_zero(pivot) ? ONE : pivot);
        eliminate(row, c + 1, row[c], top);
      }
    }
    BARRIER(BOTH_FENCES);
    const bool is_last = first + WIDTH >= N;  // and so each row's place is final
    store_row(a + first * lda + (is_last ? place : id), lda, columns - first, row, WIDTH);
    if (is_last) break;

    first += WIDTH;
    load_row(a + first * lda + id, lda, columns - first, row, WIDTH);
    int j = 0;
    do {
      number multipliers[AHEAD];
      load_row(a + j * lda + id, lda, is_live && place > j ? AHEAD : 0, multipliers, AHEAD);
#pragma unroll
      for (int i = 0; i < AHEAD; ++i) {
        __local number* top = pivot_rows[i % 2][slot];
        show_pivot_row(place == j + i, row, 0, top);
        if (place > j + i) eliminate(row, 0, multipliers[i], top);
      }
      j += AHEAD;
    } while (j < min(first, STEPS));
  }

  for (int first = 0; PIVOTS && first + WIDTH < N; first += WIDTH) {
    load_row(a + first * lda + id, lda, is_live ? WIDTH : 0, row, WIDTH);
    BARRIER(CLK_GLOBAL_MEM_FENCE);
    store_row(a + first * lda + place, lda, is_live ? WIDTH : 0, row, WIDTH);
  }
  if (PIVOTS && is_live && id < STEPS) pivots[matrix * STEPS + id] = own_pivot;
  if (is_live && id == 0) info[matrix] = first_zero;
}

#endif
