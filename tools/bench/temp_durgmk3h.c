#define grid_size_x 4096
#define grid_size_y 1
#define grid_size_z 1
#define block_size_x 1
#define block_size_y 1
#define block_size_z 1
#define VECTOR 4
#define QUERIES 1
#define STAGED 1
#define TILE 256
#define UNROLL 1
#define kernel_tuner 1
#line 1
// For each query, the squared distance to the nearest of a set of points in space.
#define PASTE(a, b) a##b
#define WIDE(name, width) PASTE(name, width)
#if VECTOR == 1
#define floats float
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#else
#define floats WIDE(float, VECTOR)
#define LOAD(from) WIDE(vload, VECTOR)(0, from)
#define STORE(value, to) WIDE(vstore, VECTOR)(value, 0, to)
#endif

// Both inputs hold all x, then all y, then all z.
__kernel void nearest(__global float* out, __global const float* queries, int query_count,
                      __global const float* points, int count) {
  const int first = get_global_id(0) * QUERIES * VECTOR;
  floats x[QUERIES], y[QUERIES], z[QUERIES], least[QUERIES];
#pragma unroll
  for (int q = 0; q < QUERIES; ++q) {
    x[q] = LOAD(queries + first + q * VECTOR);
    y[q] = LOAD(queries + query_count + first + q * VECTOR);
    z[q] = LOAD(queries + 2 * query_count + first + q * VECTOR);
    least[q] = INFINITY;
  }
#if STAGED
  __local float tile[3 * TILE];
#define POINT(axis, i) tile[(axis) * TILE + (i)]
#else
#define POINT(axis, i) points[(axis) * count + start + (i)]
#endif
  for (int start = 0; start < count; start += TILE) {
#if STAGED
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < 3 * TILE; i += get_local_size(0))
      tile[i] = points[i / TILE * count + start + i % TILE];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
#pragma unroll UNROLL
    for (int i = 0; i < TILE; ++i) {
#pragma unroll
      for (int q = 0; q < QUERIES; ++q) {
        const floats dx = x[q] - POINT(0, i);
        const floats dy = y[q] - POINT(1, i);
        const floats dz = z[q] - POINT(2, i);
        const floats distance = dx * dx + dy * dy + dz * dz;
        least[q] = distance < least[q] ? distance : least[q];
      }
    }
  }
#pragma unroll
  for (int q = 0; q < QUERIES; ++q) STORE(least[q], out + first + q * VECTOR);
}

__kernel void plain_nearest(__global float* out, __global const float* queries, int query_count,
                            __global const float* points, int count) {
  const int q = get_global_id(0);
  const float3 query = {queries[q], queries[query_count + q], queries[2 * query_count + q]};
  float least = INFINITY;
  for (int i = 0; i < count; ++i) {
    const float3 step = query - (float3)(points[i], points[count + i], points[2 * count + i]);
    least = fmin(least, dot(step, step));
  }
  out[q] = least;
}
