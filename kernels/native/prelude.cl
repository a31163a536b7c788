#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define INLINE static inline __attribute__((always_inline))
#define ALIGNED __attribute__((aligned(128)))
#define GROUP_OF(x, y) __attribute__((reqd_work_group_size(x, y, 1)))
#define BOTH_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#if REAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real1;
#define REAL double
#else
typedef float real1;
#define REAL float
#endif
typedef real1 real;
typedef JOIN(REAL, 2) real2;
typedef JOIN(REAL, 4) real4;
typedef JOIN(REAL, 8) real8;
typedef JOIN(REAL, 16) real16;

#define vload1(index, from) ((from)[index])
#define vstore1(value, index, to) ((to)[index] = (value))
// Not through JOIN, as drivers have macros named vload and vstore.
#define VLOAD_OF(width) vload##width
#define VSTORE_OF(width) vstore##width
#define VLOAD(width) VLOAD_OF(width)
#define VSTORE(width) VSTORE_OF(width)

INLINE int groups_for(int count, int each) { return (count + each - 1) / each; }
