// The arguments of C = alpha op(A) op(B) + beta C, and where each element lies in memory.
// call.hpp has the keys of its Shape; one with a `batch` is for a batched routine.
#pragma once

#include <array>
#include <compare>
#include <complex>
#include <cstddef>

#include "tuner/core/value.hpp"

namespace tuner::kernels::clblast {

// A line is a column of a column-major matrix, or a row of a row-major one.
struct Storage {
  std::size_t offset = 0;
  std::size_t length = 0;  // of a line
  std::size_t lines = 0;   // of one matrix
  std::size_t leading = 0;
  std::size_t batches = 1;
  std::size_t gap = 0;  // after each matrix

  [[nodiscard]] std::size_t stride() const { return lines * leading + gap; }
  [[nodiscard]] std::size_t elements() const { return offset + batches * stride(); }
  [[nodiscard]] std::size_t line_start(std::size_t batch, std::size_t line) const {
    return offset + batch * stride() + line * leading;
  }

  // Counting the lines of all matrices.
  [[nodiscard]] std::size_t line_start(std::size_t line) const {
    return line_start(line / lines, line % lines);
  }
};

// op(X), as it is found in memory.
struct MatrixView {
  Storage storage;
  bool lines_are_rows = false;
  bool conjugated = false;
};

struct GemmCall {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
  bool row_major = false;
  char trans_a = 'N';
  char trans_b = 'N';
  std::size_t offset = 0;
  std::size_t pad = 0;
  std::size_t gap = 0;
  std::size_t batch = 0;  // 0 for plain Gemm
  double beta = 0;
  std::array<std::size_t, 3> offsets{};   // of A, B and C, on top of `offset`
  std::array<std::size_t, 3> leadings{};  // 0 for what `pad` gives

  auto operator<=>(const GemmCall&) const = default;

  [[nodiscard]] MatrixView a() const;
  [[nodiscard]] MatrixView b() const;
  [[nodiscard]] MatrixView c() const;
};

// CLBlast's own tuner uses it too. A real precision takes the real part.
inline constexpr std::complex<double> gemm_alpha{2, 0.5};

// Without a layout in the shape, it is the one in which this configuration's variant of the kernel
// needs no transposed copy.
GemmCall gemm_call(const Shape& shape, const Configuration& configuration);

}  // namespace tuner::kernels::clblast
