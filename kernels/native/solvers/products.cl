// The matrix products of the blocked paths. A work-group of SIDE x SIDE computes one tile.
#if REGISTERS != 1

#define SIDE (TILE / ITEM)
#define DEPTH (BLOCK < 16 ? BLOCK : 16)
#define TILE_SPACE (2 * DEPTH * (TILE + 1))

// In its first `reflectors` columns, a factor has 1 on the diagonal and 0 above, whatever is stored.
typedef struct {
  __global const number* elements;
  int leading;
  int reflectors;
} Factor;

INLINE Factor factor_of(__global const number* elements, int leading, int reflectors) {
  const Factor factor = {elements, leading, reflectors};
  return factor;
}

INLINE number element_of(Factor factor, int row, int column) {
  if (column < factor.reflectors && row <= column) return row == column ? ONE : ZERO;
  return factor.elements[column * factor.leading + row];
}

INLINE int tiles_for(int rows, int columns) { return groups_for(rows, TILE) * groups_for(columns, TILE); }

// C -= A B; or, if `is_gram`, C = A^H B.
INLINE void multiply_tile(int tile, int rows, int columns, int terms, Factor a, Factor b, bool is_gram,
                          __global number* c, int ldc, __local number* space) {
  __local number* tile_a = space;
  __local number* tile_b = space + DEPTH * (TILE + 1);
  const int first_row = tile % groups_for(rows, TILE) * TILE;
  const int first_column = tile / groups_for(rows, TILE) * TILE;
  const int x = get_local_id(0);
  const int y = get_local_id(1);

  number negated[ITEM][ITEM];
#pragma unroll
  for (int j = 0; j < ITEM; ++j) {
#pragma unroll
    for (int i = 0; i < ITEM; ++i) negated[j][i] = ZERO;
  }
  for (int first = 0; first < terms; first += DEPTH) {
    for (uint at = y * SIDE + x; at < DEPTH * TILE; at += SIDE * SIDE) {
      const int term = at % DEPTH;
      const int line = at / DEPTH;
      const bool has_b = first + term < terms && first_column + line < columns;
      tile_b[term * (TILE + 1) + line] = has_b ? element_of(b, first + term, first_column + line) : ZERO;

      const int term_a = is_gram ? term : at / TILE;
      const int row = is_gram ? line : at % TILE;
      number value = ZERO;
      if (first + term_a < terms && first_row + row < rows) {
        value = is_gram ? conjugate(element_of(a, first + term_a, first_row + row))
                        : element_of(a, first_row + row, first + term_a);
      }
      tile_a[term_a * (TILE + 1) + row] = value;
    }
    BARRIER(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int term = 0; term < DEPTH; ++term) {
#pragma unroll
      for (int j = 0; j < ITEM; ++j) {
#pragma unroll
        for (int i = 0; i < ITEM; ++i) {
          negated[j][i] = less_product(negated[j][i], tile_a[term * (TILE + 1) + i * SIDE + x],
                                       tile_b[term * (TILE + 1) + j * SIDE + y]);
        }
      }
    }
    BARRIER(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int j = 0; j < ITEM; ++j) {
#pragma unroll
    for (int i = 0; i < ITEM; ++i) {
      const int row = first_row + i * SIDE + x;
      const int column = first_column + j * SIDE + y;
      if (row >= rows || column >= columns) continue;
      c[column * ldc + row] = is_gram ? -negated[j][i] : c[column * ldc + row] + negated[j][i];
    }
  }
}

// A square block for the whole work-group, by columns, filled up to BLOCK x BLOCK as the identity.
INLINE void stage_block(__global const number* from, int leading, int width, __local number* to) {
  for (uint at = get_local_id(0); at < BLOCK * BLOCK; at += ITEMS) {
    const int row = at % BLOCK;
    const int column = at / BLOCK;
    to[at] = row < width && column < width ? from[column * leading + row] : row == column ? ONE : ZERO;
  }
  BARRIER(CLK_LOCAL_MEM_FENCE);
}

#endif
