// The wrappers: all routines that CLBlast implements, in its C and its C++ interface.
#include <complex>

#include "tools/preload/clblast/wrapper.hpp"

using Complex = std::complex<float>;
using DoubleComplex = std::complex<double>;

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
// clang-format off

// One routine in one precision, by its C name, its C++ name and its name in a trace.
#define BOTH(c_name, cpp_name, name, precision, ...)                   \
  TUNER_C(c_name, routine, #name, precision, __VA_ARGS__, queue, event) \
  TUNER_CPP(cpp_name, routine, #name, precision, __VA_ARGS__, queue, event)

#define HALF(Name, name, ...) BOTH(H##name, (clblast::Name<cl_half>), name, 16, __VA_ARGS__)
#define FLOAT(Name, name, ...)                                 \
  BOTH(S##name, (clblast::Name<float>), name, 32, __VA_ARGS__) \
  BOTH(D##name, (clblast::Name<double>), name, 64, __VA_ARGS__)
#define COMPLEX(Name, name, ...)                                   \
  BOTH(C##name, (clblast::Name<Complex>), name, 3232, __VA_ARGS__) \
  BOTH(Z##name, (clblast::Name<DoubleComplex>), name, 6464, __VA_ARGS__)
#define REAL(...) HALF(__VA_ARGS__) FLOAT(__VA_ARGS__)
#define ALL(...) REAL(__VA_ARGS__) COMPLEX(__VA_ARGS__)
#define NOT_HALF(...) FLOAT(__VA_ARGS__) COMPLEX(__VA_ARGS__)

// These templates take the type of a real alpha.
#define HERMITIAN(Name, name, ...)                               \
  BOTH(C##name, (clblast::Name<float>), name, 3232, __VA_ARGS__) \
  BOTH(Z##name, (clblast::Name<double>), name, 6464, __VA_ARGS__)

// X(prefix of the C name, element, precision, ...) for each precision.
#define EACH(X, h, s, d, c, z, ...)                                                            \
  X(h, cl_half, 16, __VA_ARGS__) X(s, float, 32, __VA_ARGS__) X(d, double, 64, __VA_ARGS__) \
  X(c, Complex, 3232, __VA_ARGS__) X(z, DoubleComplex, 6464, __VA_ARGS__)
#define NAMED(prefix, T, precision, Name, c_name, name, ...) \
  BOTH(prefix##c_name, (clblast::Name<T>), name, precision, __VA_ARGS__)

#define VECTOR_X x, offset_x, inc_x
#define VECTOR_Y y, offset_y, inc_y
#define MATRIX_A a, offset_a, lda
#define MATRIX_B b, offset_b, ldb
#define MATRIX_C c, offset_c, ldc
#define PACKED_A a, offset_a
#define RESULT result, offset_result
#define PRODUCT layout, trans_a, trans_b, m, n, k
#define IMAGE mode, channels, height, width, kernel_h, kernel_w, pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w

#define SUM(Name, name) EACH(NAMED, H, S, D, Sc, Dz, Name, name, name, n, RESULT, VECTOR_X)
#define FIND(Name, name) EACH(NAMED, iH, iS, iD, iC, iZ, Name, name, name, n, RESULT, VECTOR_X)

ALL(Swap, swap, n, VECTOR_X, VECTOR_Y)
ALL(Scal, scal, n, alpha, VECTOR_X)
ALL(Copy, copy, n, VECTOR_X, VECTOR_Y)
ALL(Axpy, axpy, n, alpha, VECTOR_X, VECTOR_Y)
REAL(Dot, dot, n, RESULT, VECTOR_X, VECTOR_Y)
COMPLEX(Dotu, dotu, n, RESULT, VECTOR_X, VECTOR_Y)
COMPLEX(Dotc, dotc, n, RESULT, VECTOR_X, VECTOR_Y)
SUM(Nrm2, nrm2)
SUM(Asum, asum)
SUM(Sum, sum)
FIND(Amax, amax)
FIND(Amin, amin)
FIND(Max, max)
FIND(Min, min)

ALL(Gemv, gemv, layout, trans_a, m, n, alpha, MATRIX_A, VECTOR_X, beta, VECTOR_Y)
ALL(Gbmv, gbmv, layout, trans_a, m, n, kl, ku, alpha, MATRIX_A, VECTOR_X, beta, VECTOR_Y)
COMPLEX(Hemv, hemv, layout, triangle, n, alpha, MATRIX_A, VECTOR_X, beta, VECTOR_Y)
COMPLEX(Hbmv, hbmv, layout, triangle, n, k, alpha, MATRIX_A, VECTOR_X, beta, VECTOR_Y)
COMPLEX(Hpmv, hpmv, layout, triangle, n, alpha, PACKED_A, VECTOR_X, beta, VECTOR_Y)
REAL(Symv, symv, layout, triangle, n, alpha, MATRIX_A, VECTOR_X, beta, VECTOR_Y)
REAL(Sbmv, sbmv, layout, triangle, n, k, alpha, MATRIX_A, VECTOR_X, beta, VECTOR_Y)
REAL(Spmv, spmv, layout, triangle, n, alpha, PACKED_A, VECTOR_X, beta, VECTOR_Y)
ALL(Trmv, trmv, layout, triangle, trans_a, diagonal, n, MATRIX_A, VECTOR_X)
ALL(Tbmv, tbmv, layout, triangle, trans_a, diagonal, n, k, MATRIX_A, VECTOR_X)
ALL(Tpmv, tpmv, layout, triangle, trans_a, diagonal, n, PACKED_A, VECTOR_X)
NOT_HALF(Trsv, trsv, layout, triangle, trans_a, diagonal, n, MATRIX_A, VECTOR_X)
REAL(Ger, ger, layout, m, n, alpha, VECTOR_X, VECTOR_Y, MATRIX_A)
COMPLEX(Geru, geru, layout, m, n, alpha, VECTOR_X, VECTOR_Y, MATRIX_A)
COMPLEX(Gerc, gerc, layout, m, n, alpha, VECTOR_X, VECTOR_Y, MATRIX_A)
HERMITIAN(Her, her, layout, triangle, n, alpha, VECTOR_X, MATRIX_A)
HERMITIAN(Hpr, hpr, layout, triangle, n, alpha, VECTOR_X, PACKED_A)
COMPLEX(Her2, her2, layout, triangle, n, alpha, VECTOR_X, VECTOR_Y, MATRIX_A)
COMPLEX(Hpr2, hpr2, layout, triangle, n, alpha, VECTOR_X, VECTOR_Y, PACKED_A)
REAL(Syr, syr, layout, triangle, n, alpha, VECTOR_X, MATRIX_A)
REAL(Spr, spr, layout, triangle, n, alpha, VECTOR_X, PACKED_A)
REAL(Syr2, syr2, layout, triangle, n, alpha, VECTOR_X, VECTOR_Y, MATRIX_A)
REAL(Spr2, spr2, layout, triangle, n, alpha, VECTOR_X, VECTOR_Y, PACKED_A)

#define GEMM_OPERANDS PRODUCT, alpha, MATRIX_A, MATRIX_B, beta, MATRIX_C, queue, event
#define GEMM_SIZES PRODUCT, offset_a, lda, offset_b, ldb, offset_c, ldc, queue, bytes
#define GEMM(prefix, T, precision, ...)                                                        \
  TUNER_C(prefix##gemm, routine, "gemm", precision, GEMM_OPERANDS)                             \
  TUNER_C(prefix##gemmWithTempBuffer, routine, "gemm", precision, GEMM_OPERANDS, temporary)    \
  TUNER_CPP((clblast::Gemm<T>), routine, "gemm", precision, GEMM_OPERANDS, temporary)          \
  TUNER_C(prefix##GemmTempBufferSize, question, "gemm", precision, GEMM_SIZES)                 \
  TUNER_CPP((clblast::GemmTempBufferSize<T>), question, "gemm", precision, GEMM_SIZES)
EACH(GEMM, H, S, D, C, Z, )

ALL(Symm, symm, layout, side, triangle, m, n, alpha, MATRIX_A, MATRIX_B, beta, MATRIX_C)
COMPLEX(Hemm, hemm, layout, side, triangle, m, n, alpha, MATRIX_A, MATRIX_B, beta, MATRIX_C)
ALL(Syrk, syrk, layout, triangle, trans_a, n, k, alpha, MATRIX_A, beta, MATRIX_C)
HERMITIAN(Herk, herk, layout, triangle, trans_a, n, k, alpha, MATRIX_A, beta, MATRIX_C)
#define RANK_2K layout, triangle, trans_a, n, k, alpha, MATRIX_A, MATRIX_B, beta, MATRIX_C
ALL(Syr2k, syr2k, RANK_2K)
BOTH(Cher2k, (clblast::Her2k<Complex, float>), her2k, 3232, RANK_2K)
BOTH(Zher2k, (clblast::Her2k<DoubleComplex, double>), her2k, 6464, RANK_2K)
ALL(Trmm, trmm, layout, side, triangle, trans_a, diagonal, m, n, alpha, MATRIX_A, MATRIX_B)
NOT_HALF(Trsm, trsm, layout, side, triangle, trans_a, diagonal, m, n, alpha, MATRIX_A, MATRIX_B)

ALL(Had, had, n, alpha, VECTOR_X, VECTOR_Y, beta, z, offset_z, inc_z)
ALL(Omatcopy, omatcopy, layout, trans_a, m, n, alpha, MATRIX_A, MATRIX_B)
ALL(Im2col, im2col, IMAGE, a, offset_a, b, offset_b)
ALL(Col2im, col2im, IMAGE, a, offset_a, b, offset_b)
REAL(Convgemm, convgemm, IMAGE, num_kernels, batch, a, offset_a, b, offset_b, c, offset_c)
EACH(NAMED, H, S, D, C, Z, AxpyBatched, axpyBatched, axpybatched,
     n, alpha, x, offsets_a, inc_x, y, offsets_b, inc_y, batch)
EACH(NAMED, H, S, D, C, Z, GemmBatched, gemmBatched, gemmbatched,
     PRODUCT, alpha, a, offsets_a, lda, b, offsets_b, ldb, betas, c, offsets_c, ldc, batch)
EACH(NAMED, H, S, D, C, Z, GemmStridedBatched, gemmStridedBatched, gemmstridedbatched,
     PRODUCT, alpha, MATRIX_A, stride_a, MATRIX_B, stride_b, beta, MATRIX_C, stride_c, batch)

// clang-format on
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
