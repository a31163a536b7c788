// gemm on NVIDIA's tensor cores, for half and double precision. A work-group computes TILE_M x TILE_N
// of C, from BUFFERS tiles of TILE_K terms that are copied to local memory in the background. Each
// warp has 4 ITEM_M x 8 ITEM_N of it.
//
// An instruction multiplies 16 x UNROLL by UNROLL x 8, and gives a work-item pairs of sums along
// the 8. So B is its first operand and A its second, and the pairs are neighbours in C.
#if VARIANT == 2

#define GROUP ((TILE_M / ITEM_M) * (TILE_N / ITEM_N))
#define WARPS_M (TILE_M / ITEM_M / 4)
#define STEPS (TILE_K / UNROLL)
#define CHUNK (16 / STORED_BYTES)  // numbers that are copied as one
#define TILE_BYTES_A (TILE_M * TILE_K * STORED_BYTES)
#define BUFFER_BYTES ((TILE_M + TILE_N) * TILE_K * STORED_BYTES)

// A tile keeps its order in global memory, where its lines run along k if it `turns`.
INLINE uint chunks_of_line(uint extent, bool turns) { return (turns ? TILE_K : extent) / CHUNK; }

// In bytes. Each line has its chunks in another order, so that a warp's reads fall on all banks.
INLINE uint offset_of(uint chunks, uint line, uint chunk) {
  const uint unit = STORED_BYTES == 8 ? 2 : 1;
  const uint shift = line / (chunks < 8 ? 8 / chunks : 1) % ((chunks < 8 ? chunks : 8) / unit);
  return 16 * (line * chunks + (chunk ^ unit * shift));
}

#if STORED_BYTES == 2

// The operands of one step. Each holds two numbers.
typedef struct {
  uint a[ITEM_M], b[2 * ITEM_N];
} Operands;

INLINE void copy_number(uint to, __global const stored* from, bool is_inside) {
  const ushort bits = is_inside ? *(__global const ushort*)from : 0;
  __asm__ volatile("st.shared.u16 [%0], %1;" ::"r"(to), "h"(bits) : "memory");
}

// Reads 16 x 16 as four squares, of which the second lies further along k if `terms_first`.
INLINE void read_squares(uint tile, uint extent, bool turns, uint first, uint step, bool terms_first, uint* to) {
  const uint lane = get_local_id(0) % 32;
  const uint across = first + 8 * (terms_first ? lane / 16 : lane / 8 % 2);
  const uint term = 16 * step + 8 * (terms_first ? lane / 8 % 2 : lane / 16);
  const uint chunks = chunks_of_line(extent, turns);
  if (turns) {
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(tile + offset_of(chunks, across + lane % 8, term / 8)));
  } else {
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(tile + offset_of(chunks, term + lane % 8, across / 8)));
  }
}

INLINE void read_operands(uint buffer, uint row, uint column, uint step, Operands* to) {
#pragma unroll
  for (uint i = 0; i < ITEM_M / 4; ++i) read_squares(buffer, TILE_M, TURNS_A, row + 16 * i, step, true, to->a + 4 * i);
#pragma unroll
  for (uint j = 0; j < ITEM_N / 2; ++j)
    read_squares(buffer + TILE_BYTES_A, TILE_N, TURNS_B, column + 16 * j, step, false, to->b + 4 * j);
}

INLINE void multiply_block(const Operands* of, uint i, uint j, real* sums) {
  __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(of->b[4 * j]), "r"(of->b[4 * j + 1]), "r"(of->b[4 * j + 2]), "r"(of->b[4 * j + 3]),
                 "r"(of->a[2 * i]), "r"(of->a[2 * i + 1]));
}

INLINE void put_pair(__global stored* to, real first, real second) {
  uint bits;
  __asm__("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  *(__global uint*)to = bits;
}

// The built-in conversions take seconds to compile, once for each sum.
INLINE void put_number(__global stored* to, real value, real beta) {
  ushort bits = beta == 0 ? 0 : *(__global ushort*)to;
  real old;
  __asm__("cvt.f32.f16 %0, %1;" : "=f"(old) : "h"(bits));
  __asm__("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value + beta * old));
  *(__global ushort*)to = bits;
}

#else

typedef struct {
  real a[ITEM_M / 2], b[ITEM_N];
} Operands;

INLINE void copy_number(uint to, __global const stored* from, bool is_inside) {
  __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(to), "l"(from), "r"(is_inside ? 8 : 0) : "memory");
}

// This work-item's number of 8 x 4.
INLINE real read_number(uint tile, uint extent, bool turns, uint first, uint step) {
  const uint across = first + get_local_id(0) % 32 / 4;
  const uint term = 4 * step + get_local_id(0) % 4;
  const uint along = turns ? term : across;
  real number;
  __asm__ volatile("ld.shared.f64 %0, [%1];"
               : "=d"(number)
               : "r"(tile + offset_of(chunks_of_line(extent, turns), turns ? across : term, along / 2) + along % 2 * 8));
  return number;
}

INLINE void read_operands(uint buffer, uint row, uint column, uint step, Operands* to) {
#pragma unroll
  for (uint i = 0; i < ITEM_M / 2; ++i) to->a[i] = read_number(buffer, TILE_M, TURNS_A, row + 8 * i, step);
#pragma unroll
  for (uint j = 0; j < ITEM_N; ++j) to->b[j] = read_number(buffer + TILE_BYTES_A, TILE_N, TURNS_B, column + 8 * j, step);
}

// Cards before SM 9.0 have only the instruction for 8 rows.
INLINE void multiply_block(const Operands* of, uint i, uint j, real* sums) {
#if VECTOR_N == 2
  __asm__ volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
               : "d"(of->b[2 * j]), "d"(of->b[2 * j + 1]), "d"(of->a[i]));
#else
#pragma unroll
  for (uint part = 0; part < 2; ++part) {
    __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sums[2 * part]), "+d"(sums[2 * part + 1])
                 : "d"(of->b[2 * j + part]), "d"(of->a[i]));
  }
#endif
}

INLINE void put_pair(__global stored* to, real first, real second) { *(__global real2*)to = (real2)(first, second); }
INLINE void put_number(__global stored* to, real value, real beta) { update(to, value, beta); }

#endif

// Starts this work-item's share of a tile's copy. What lies outside the matrix becomes 0.
INLINE void copy_tile(uint tile, uint extent, bool turns, __global const stored* from, uint leading, bool is_aligned,
                      int extent_left, int terms_left) {
  const uint id = get_local_id(0);
  const uint chunks = chunks_of_line(extent, turns);
  const uint lines_apart = GROUP / chunks;
  const uint share = extent * TILE_K / CHUNK / GROUP;
  const uint first_line = id / chunks;
  __global const stored* first = from + (first_line * (size_t)leading + id % chunks * CHUNK);
  if (is_aligned && extent_left >= (int)extent && terms_left >= TILE_K) {
#pragma unroll
    for (uint i = 0; i < share; ++i) {
      __asm__ volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(tile + offset_of(chunks, first_line + i * lines_apart, id % chunks)),
                   "l"(first + i * lines_apart * (size_t)leading) : "memory");
    }
    return;
  }
  const int numbers = clamp((turns ? terms_left : extent_left) - (int)(id % chunks * CHUNK), 0, CHUNK);
#pragma unroll 1
  for (uint i = 0; i < share; ++i, first += lines_apart * (size_t)leading) {
    const int line = first_line + i * lines_apart;
    const int inside = line < (turns ? extent_left : terms_left) ? numbers : 0;
    const uint to = tile + offset_of(chunks, line, id % chunks);
    if (is_aligned) {
      __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(inside > 0 ? first : from), "r"(inside * STORED_BYTES) : "memory");
    } else {
#pragma unroll
      for (int w = 0; w < CHUNK; ++w) copy_number(to + w * STORED_BYTES, w < inside ? first + w : from, w < inside);
    }
  }
}

#define AWAIT_COPIES(pending)                                        \
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory"); \
  barrier(CLK_LOCAL_MEM_FENCE)

__kernel GROUP_OF(GROUP, 1)
void gemm(int m, int n, int k, int part_k, int count, int has_parts, int turns, real alpha,
          __global const stored* restrict a, int offset_a, int lda, int stride_a,
          __global const stored* restrict b, int offset_b, int ldb, int stride_b, real beta,
          __global stored* c, int offset_c, int ldc, int stride_c, __global real* parts) {
  __local uchar tiles[BUFFERS * BUFFER_BYTES] ALIGNED;
  const uint buffers = (uint)(size_t)tiles;

  const int first_row = get_group_id(0) * TILE_M;
  const int first_column = get_group_id(1) * TILE_N;
  const uint product = (uint)get_group_id(2) / count;
  const int first_term = ((uint)get_group_id(2) - product * count) * part_k;
  const int terms = alpha == 0 ? 0 : min(part_k, k - first_term);
  a += offset_a + product * stride_a + (TURNS_A ? first_row * lda + first_term : first_term * lda + first_row);
  b += offset_b + product * stride_b + (TURNS_B ? first_column * ldb + first_term : first_term * ldb + first_column);
  const bool is_a_aligned = is_aligned(a, lda, CHUNK);
  const bool is_b_aligned = is_aligned(b, ldb, CHUNK);
  const uint row = (uint)get_local_id(0) / 32 % WARPS_M * 4 * ITEM_M;
  const uint column = (uint)get_local_id(0) / 32 / WARPS_M * 8 * ITEM_N;

  int uncopied = terms;
#define COPY_NEXT(buffer)                                                                                  \
  if (uncopied > 0) {                                                                                      \
    copy_tile(buffer, TILE_M, TURNS_A, a, lda, is_a_aligned, m - first_row, uncopied);                     \
    copy_tile(buffer + TILE_BYTES_A, TILE_N, TURNS_B, b, ldb, is_b_aligned, n - first_column, uncopied);   \
    a += TURNS_A ? TILE_K : TILE_K * (size_t)lda;                                                          \
    b += TURNS_B ? TILE_K : TILE_K * (size_t)ldb;                                                          \
    uncopied -= TILE_K;                                                                                    \
  }                                                                                                        \
  __asm__ volatile("cp.async.commit_group;" ::: "memory")

#pragma unroll 1
  for (uint i = 0; i < BUFFERS; ++i) { COPY_NEXT(buffers + i * BUFFER_BYTES); }
  real sums[ITEM_N / 2][ITEM_M / 2][4] = {0};
  AWAIT_COPIES(BUFFERS - 1);

  // The operands are read one step ahead, so a buffer is free before its last step.
  uint buffer = buffers;
  Operands next;
  read_operands(buffer, row, column, 0, &next);
#pragma unroll 1
  for (int left = terms; left > 0; left -= TILE_K) {
#pragma unroll
    for (uint step = 1; step <= STEPS; ++step) {
      const Operands present = next;
      const uint used = buffer;
      if (step == STEPS) {
        AWAIT_COPIES(BUFFERS - 2);
        buffer = used == buffers + (BUFFERS - 1) * BUFFER_BYTES ? buffers : used + BUFFER_BYTES;
      }
      read_operands(buffer, row, column, step % STEPS, &next);
      if (step == STEPS) { COPY_NEXT(used); }
#pragma unroll
      for (uint j = 0; j < ITEM_N / 2; ++j) {
#pragma unroll
        for (uint i = 0; i < ITEM_M / 2; ++i) multiply_block(&present, i, j, sums[j][i]);
      }
    }
  }

  const int own_row = first_row + row + get_local_id(0) % 4 * 2;
  const int own_column = first_column + column + get_local_id(0) % 32 / 4;
  c += offset_c + product * stride_c;
  parts += get_group_id(2) * m * n;
  if (!has_parts && beta == 0 && is_aligned(c, ldc, 2) && m - first_row >= TILE_M && n - first_column >= TILE_N) {
#pragma unroll
    for (uint j = 0; j < ITEM_N; ++j) {
#pragma unroll
      for (uint i = 0; i < ITEM_M / 2; ++i) {
        const real* pair = sums[j / 2][i] + j % 2 * 2;
        put_pair(c + (own_column + 8 * j) * (size_t)ldc + own_row + 8 * i, alpha * pair[0], alpha * pair[1]);
      }
    }
    return;
  }
#pragma unroll
  for (uint j = 0; j < ITEM_N; ++j) {
#pragma unroll
    for (uint i = 0; i < ITEM_M; ++i) {
      const uint y = own_row + i / 2 * 8 + i % 2;
      const uint x = own_column + 8 * j;
      const real sum = sums[j / 2][i / 2][j % 2 * 2 + i % 2];
      if (y >= m || x >= n) continue;
      if (has_parts) {
        parts[x * m + y] = sum;
      } else {
        put_number(c + (x * ldc + y), alpha * sum, beta);
      }
    }
  }
}

#endif
