// gemm for a GPU. A work-group computes TILE_M x TILE_N of C, from tiles of TILE_K terms in local
// memory. Each work-item holds ITEM_M x ITEM_N sums in registers. The third axis of the grid counts
// the `count` parts of k in each product of the batch.
#if VARIANT == 0

#define GROUP_M (TILE_M / ITEM_M)
#define GROUP_N (TILE_N / ITEM_N)
#define GROUP (GROUP_M * GROUP_N)
#define VECTORS_M (ITEM_M / VECTOR_M)

typedef JOIN(real, VECTOR_M) vector_m;
typedef JOIN(real, VECTOR_N) vector_n;

// Both tiles are kept with k as the slow index. An operand whose memory runs along k is turned on
// the way there, and padding spreads those stores over the banks.
#define PITCH_A (TILE_M + TURNS_A * VECTOR_M)
#define PITCH_B (TILE_N + TURNS_B * VECTOR_N)

// The vectors of a tile that each work-item moves.
#define SHARE_A ((TILE_M * TILE_K / LOAD_A + GROUP - 1) / GROUP)
#define SHARE_B ((TILE_N * TILE_K / LOAD_B + GROUP - 1) / GROUP)

// How a tile lies in global memory: `lines` of `length` neighbours, moved in vectors of `width`.
typedef struct {
  uint length, lines, width, share;
  bool turns;
} Layout;

INLINE Layout layout_of(uint extent, bool turns, uint width, uint share) {
  const Layout layout = {turns ? TILE_K : extent, turns ? extent : TILE_K, width, share, turns};
  return layout;
}

// The place in its line, and the line, of this work-item's i-th vector.
INLINE uint2 place_of(Layout tile, uint i) {
  const uint per_line = tile.length / tile.width;
  const uint id = get_local_id(0);
  if (GROUP % per_line == 0)
    return (uint2)(id % per_line * tile.width, id / per_line + i * (GROUP / per_line));
  return (uint2)((id + i * GROUP) % per_line * tile.width, (id + i * GROUP) / per_line);
}

INLINE bool has_vector(Layout tile, uint i) {
  const uint vectors = tile.length / tile.width * tile.lines;
  return (i + 1) * GROUP <= vectors || (uint)get_local_id(0) + i * GROUP < vectors;
}

#define FOR_WIDTH(width, action) \
  if (width == 1) action(1);     \
  if (width == 2) action(2);     \
  if (width == 4) action(4);     \
  if (width == 8) action(8);     \
  if (width == 16) action(16)

#define READ_ALIGNED(n) vstore##n(GET_ALIGNED(n, source), i, held)
#define WRITE_ALIGNED(n) *(__local real##n*)target = vload##n(i, held)

// Reads this work-item's share of the tile at `from`. What lies outside the matrix counts as 0.
INLINE void fetch(Layout tile, __global const stored* from, uint leading, bool is_aligned,
                  uint extent_left, uint terms_left, real* held) {
  const uint length = tile.turns ? terms_left : extent_left;
  const uint lines = tile.turns ? extent_left : terms_left;
  const bool is_whole = length >= tile.length && lines >= tile.lines;
  if (is_whole && is_aligned) {
#pragma unroll
    for (uint i = 0; i < tile.share; ++i) {
      const uint2 place = place_of(tile, i);
      __global const stored* source = from + (place.y * leading + place.x);
      if (has_vector(tile, i)) { FOR_WIDTH(tile.width, READ_ALIGNED); }
    }
    return;
  }
#pragma unroll
  for (uint i = 0; i < tile.share; ++i) {
    const uint2 place = place_of(tile, i);
    __global const stored* source = from + (place.y * leading + place.x);
    const uint inside = has_vector(tile, i) && place.y < lines ? length : 0;
#pragma unroll
    for (uint w = 0; w < tile.width; ++w) held[i * tile.width + w] = place.x + w < inside ? GET(1, source + w) : 0;
  }
}

INLINE void stash(Layout tile, const real* held, __local real* to, uint pitch) {
#pragma unroll
  for (uint i = 0; i < tile.share; ++i) {
    if (!has_vector(tile, i)) continue;
    const uint2 place = place_of(tile, i);
    if (tile.turns) {
#pragma unroll
      for (uint w = 0; w < tile.width; ++w) to[(place.x + w) * pitch + place.y] = held[i * tile.width + w];
    } else {
      __local real* target = to + place.y * pitch + place.x;
      FOR_WIDTH(tile.width, WRITE_ALIGNED);
    }
  }
}

#if BUFFERS > 2

// NVIDIA's cards can copy to local memory in the background, without registers.
#define COPY(space, bytes)                                                                                    \
  if (width * REAL_BYTES == bytes)                                                                            \
  __asm__ volatile("{ .reg .pred p; setp.eq.u32 p, %2, 0; cp.async." space ".shared.global.L2::128B [%0], [%1], " \
                   #bytes ", p; }" ::"r"((uint)(size_t)target), "l"(source), "r"((uint)is_inside) : "memory")

// To turn a tile, a warp takes 8 terms of each of 4 lines, which fall on all banks.
INLINE void copy_vectors(Layout tile, uint width, bool is_whole, __global const real* from, uint leading,
                         uint length, uint lines, __local real* to, uint pitch) {
  const uint per_line = tile.length / width;
  const uint both = per_line | GROUP | (tile.turns ? 8 : 0);
  const uint lanes = both & -both;
  const uint x = (uint)get_local_id(0) % lanes * width;
  const uint y = (uint)get_local_id(0) / lanes;
  from += y * (size_t)leading + x;
  to += tile.turns ? x * pitch + y : y * pitch + x;
#pragma unroll
  for (uint line = 0; line < tile.lines; line += GROUP / lanes) {
    if (line + GROUP / lanes > tile.lines && y + line >= tile.lines) continue;
#pragma unroll
    for (uint place = 0; place < tile.length; place += lanes * width) {
      __global const real* source = from + line * (size_t)leading + place;
      __local real* target = to + (tile.turns ? place * pitch + line : line * pitch + place);
      const bool is_inside = is_whole || (x + place < length && y + line < lines);
      COPY("ca", 4);
      COPY("ca", 8);
      COPY("cg", 16);
    }
  }
}

// In the place of fetch and stash.
INLINE void start_copy(Layout tile, __global const real* from, uint leading, bool is_aligned,
                       uint extent_left, uint terms_left, __local real* to, uint pitch) {
  const uint length = tile.turns ? terms_left : extent_left;
  const uint lines = tile.turns ? extent_left : terms_left;
  const bool is_whole = length >= tile.length && lines >= tile.lines;
  if (!tile.turns && tile.width > 1 && is_aligned && is_whole) {
    copy_vectors(tile, tile.width, true, from, leading, length, lines, to, pitch);
  } else if (is_whole) {
    copy_vectors(tile, 1, true, from, leading, length, lines, to, pitch);
  } else {
    copy_vectors(tile, 1, false, from, leading, length, lines, to, pitch);
  }
}

#endif

INLINE void multiply(__local const real* restrict a, __local const real* restrict b,
                     vector_m (*restrict sums)[VECTORS_M]) {
#pragma unroll 1
  for (uint done = 0; done < TILE_K; done += UNROLL, a += UNROLL * PITCH_A, b += UNROLL * PITCH_B) {
#pragma unroll
    for (uint term = 0; term < UNROLL; ++term) {
      vector_m column[VECTORS_M];
#pragma unroll
      for (uint i = 0; i < VECTORS_M; ++i)
        column[i] = *(__local const vector_m*)(a + term * PITCH_A + i * GROUP_M * VECTOR_M);
#pragma unroll
      for (uint j = 0; j < ITEM_N; j += VECTOR_N) {
        real row[VECTOR_N];
        VSTORE(VECTOR_N)(*(__local const vector_n*)(b + term * PITCH_B + j * GROUP_N), 0, row);
#pragma unroll
        for (uint w = 0; w < VECTOR_N; ++w) {
#pragma unroll
          for (uint i = 0; i < VECTORS_M; ++i) sums[j + w][i] += column[i] * row[w];
        }
      }
    }
  }
}

INLINE void put(vector_m sums[ITEM_N][VECTORS_M], int rows, int columns, real alpha, real beta,
                __global real* to, uint leading, bool is_aligned) {
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j) {
    const int column = j / VECTOR_N * VECTOR_N * GROUP_N + j % VECTOR_N;
    if (column >= columns) continue;
#pragma unroll
    for (int i = 0; i < VECTORS_M; ++i) {
      const int row = i * GROUP_M * VECTOR_M;
      __global real* target = to + (column * leading + row);
      const vector_m values = alpha * sums[j][i];
      if (beta == 0 && is_aligned && row + VECTOR_M <= rows) {
        *(__global vector_m*)target = values;
      } else {
        real each[VECTOR_M];
        VSTORE(VECTOR_M)(values, 0, each);
#pragma unroll
        for (int w = 0; w < VECTOR_M; ++w) {
          if (row + w < rows) update(target + w, each[w], beta);
        }
      }
    }
  }
}

__kernel GROUP_OF(GROUP, 1)
void gemm(int m, int n, int k, int part_k, int count, int has_parts, int turns, real alpha,
          __global const stored* restrict a, int offset_a, int lda, int stride_a,
          __global const stored* restrict b, int offset_b, int ldb, int stride_b, real beta,
          __global real* c, int offset_c, int ldc, int stride_c, __global real* parts) {
  __local real tiles_a[BUFFERS * TILE_K * PITCH_A] ALIGNED;
  __local real tiles_b[BUFFERS * TILE_K * PITCH_B] ALIGNED;
  const Layout layout_a = layout_of(TILE_M, TURNS_A, LOAD_A, SHARE_A);
  const Layout layout_b = layout_of(TILE_N, TURNS_B, LOAD_B, SHARE_B);

  const int first_row = get_group_id(0) * TILE_M;
  const int first_column = get_group_id(1) * TILE_N;
  const uint product = (uint)get_group_id(2) / count;
  const int first_term = ((uint)get_group_id(2) - product * count) * part_k;
  const int terms = alpha == 0 ? 0 : min(part_k, k - first_term);
  a += offset_a + product * stride_a + (TURNS_A ? first_row * lda + first_term : first_term * lda + first_row);
  b += offset_b + product * stride_b + (TURNS_B ? first_column * ldb + first_term : first_term * ldb + first_column);
  const bool is_a_aligned = is_aligned(a, lda, LOAD_A);
  const bool is_b_aligned = is_aligned(b, ldb, LOAD_B);

  // Neighbouring work-items form strips of LANES_M, so that those in step share their reads.
  const uint id = get_local_id(0);
  const int row = (id / (LANES_M * GROUP_N) * LANES_M + id % LANES_M) * VECTOR_M;
  const int column = id / LANES_M % GROUP_N * VECTOR_N;

  vector_m sums[ITEM_N][VECTORS_M];
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j) {
#pragma unroll
    for (int i = 0; i < VECTORS_M; ++i) sums[j][i] = 0;
  }

  // With several buffers, the first rounds only fetch; the others multiply while the next tiles come.
  uint filling = 0;
  for (int fetched = 0; fetched < terms + (BUFFERS - 1) * TILE_K; fetched += TILE_K) {
#if BUFFERS > 2
    __asm__ volatile("cp.async.wait_group %0;" ::"n"(BUFFERS - 2) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    if (fetched < terms) {
      start_copy(layout_a, a, lda, is_a_aligned, m - first_row, terms - fetched, tiles_a + filling * TILE_K * PITCH_A, PITCH_A);
      start_copy(layout_b, b, ldb, is_b_aligned, n - first_column, terms - fetched, tiles_b + filling * TILE_K * PITCH_B, PITCH_B);
      a += TURNS_A ? TILE_K : TILE_K * (size_t)lda;
      b += TURNS_B ? TILE_K : TILE_K * (size_t)ldb;
    }
    __asm__ volatile("cp.async.commit_group;" ::: "memory");
    filling = filling == BUFFERS - 1 ? 0 : filling + 1;
    if (fetched >= (BUFFERS - 1) * TILE_K)
      multiply(tiles_a + filling * TILE_K * PITCH_A + row, tiles_b + filling * TILE_K * PITCH_B + column, sums);
#else
    real held_a[SHARE_A * LOAD_A];
    real held_b[SHARE_B * LOAD_B];
    const bool fetches = BUFFERS == 1 || fetched < terms;
    if (fetches) {
      fetch(layout_a, a, lda, is_a_aligned, m - first_row, terms - fetched, held_a);
      fetch(layout_b, b, ldb, is_b_aligned, n - first_column, terms - fetched, held_b);
      a += TURNS_A ? TILE_K : TILE_K * (size_t)lda;
      b += TURNS_B ? TILE_K : TILE_K * (size_t)ldb;
    }
#if BUFFERS == 2
    if (fetched > 0)
      multiply(tiles_a + (filling ^ 1) * TILE_K * PITCH_A + row, tiles_b + (filling ^ 1) * TILE_K * PITCH_B + column, sums);
#endif
    if (fetches) {
      stash(layout_a, held_a, tiles_a + filling * TILE_K * PITCH_A, PITCH_A);
      stash(layout_b, held_b, tiles_b + filling * TILE_K * PITCH_B, PITCH_B);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#if BUFFERS == 2
    filling ^= 1;
#else
    multiply(tiles_a + row, tiles_b + column, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
#endif
  }

  const uint leading = has_parts ? m : ldc;
  __global real* to = has_parts ? parts + get_group_id(2) * m * n : c + offset_c + product * stride_c;
  to += (first_column + column) * (size_t)leading + first_row + row;
  put(sums, m - first_row - row, n - first_column - column, has_parts ? 1 : alpha, has_parts ? 0 : beta,
      to, leading, ((uint)((size_t)to / sizeof(real)) | leading) % VECTOR_M == 0);
}

#endif
