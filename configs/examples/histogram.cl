// Adds the counts of all byte values to `bins`. Each work-group first counts in local memory, in
// several copies, so that fewer of its work-items meet at one counter.
__kernel void histogram(__global uint* bins, __global const uchar* bytes, __local uint* counts) {
  const int item = get_local_id(0);
  for (int i = item; i < COPIES * 256; i += GROUP) counts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  __global const uchar* own = bytes + get_group_id(0) * GROUP * BYTES;
  for (int i = 0; i < BYTES; ++i)
    atomic_inc(&counts[item % COPIES * 256 + own[STRIDED ? i * GROUP + item : item * BYTES + i]]);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int bin = item; bin < 256; bin += GROUP) {
    uint sum = 0;
    for (int copy = 0; copy < COPIES; ++copy) sum += counts[copy * 256 + bin];
    atomic_add(&bins[bin], sum);
  }
}
