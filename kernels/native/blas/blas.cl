// What gemm and gemv share.

// Matrices are of `stored` numbers, and sums of `real` ones. Half precision needs no extension.
#if STORED_BYTES == 2
#define stored half
#define get1(from) vload_half(0, from)
#define get2(from) vload_half2(0, from)
#define get4(from) vload_half4(0, from)
#define get8(from) vload_half8(0, from)
#define get16(from) vload_half16(0, from)
#define GET(width, from) JOIN(get, width)(from)
#define GET_ALIGNED(width, from) GET(width, from)
#define SET(to, value) vstore_half(value, 0, to)
#else
#define stored real
#define GET(width, from) VLOAD(width)(0, from)
#define GET_ALIGNED(width, from) (*(__global const JOIN(real, width)*)(from))
#define SET(to, value) (*(to) = (value))
#endif

// With beta = 0 the old value is not read, so that it may be anything.
INLINE void update(__global real* to, real value, real beta) { *to = beta == 0 ? value : value + beta * *to; }

INLINE bool is_aligned(__global const void* matrix, uint leading, uint width) {
  return width == 1 || ((uint)((size_t)matrix / STORED_BYTES) | leading) % width == 0;
}

// The size of each of `shares` even shares, which is a multiple of `unit`.
INLINE int share_of(int size, int shares, int unit) { return ((size - 1) / unit / shares + 1) * unit; }

// Adds the `count` partial results of each m x n matrix in a fixed order. The work-items along y
// share an element's parts.
__kernel void add_parts(int m, int n, int count, real alpha, __global const real* restrict parts,
                        real beta, __global stored* c, int offset_c, int ldc, int stride_c) {
  __local real shares[SUM_GROUP];
  const uint element = get_global_id(0);
  const uint lanes = get_local_size(1);
  const bool is_inside = element < m * n;
  parts += get_group_id(2) * count * m * n;
  real sum = 0;
  if (is_inside) {
#pragma unroll 8
    for (uint part = get_local_id(1); part < count; part += lanes) sum += parts[part * (size_t)(m * n) + element];
  }
  shares[get_local_id(1) * get_local_size(0) + get_local_id(0)] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!is_inside || get_local_id(1) > 0) return;
  for (uint lane = 1; lane < lanes; ++lane) sum += shares[lane * get_local_size(0) + get_local_id(0)];
  c += offset_c + get_group_id(2) * stride_c + element / m * ldc + element % m;
  SET(c, beta == 0 ? alpha * sum : alpha * sum + beta * GET(1, c));
}
