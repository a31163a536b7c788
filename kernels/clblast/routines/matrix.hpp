// A view of an operand on the host, in any of the storage schemes of the BLAS. A vector is one
// column, whose leading dimension is its increment.
#pragma once

#include <complex>
#include <cstddef>
#include <limits>

namespace tuner::kernels::clblast {

// Wide enough for every precision, because all values are small whole numbers (see script.hpp).
using Number = std::complex<float>;

enum class Packing { full, banded, packed };

// What stands in for the triangle that is not stored.
enum class Mirror { zeros, symmetric, hermitian };

struct Matrix {
  static constexpr std::size_t all = std::numeric_limits<int>::max();

  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t below = all;  // stored diagonals, besides the main one
  std::size_t above = all;
  Packing packing = Packing::full;
  Mirror mirror = Mirror::zeros;
  bool row_major = false;
  bool conjugated = false;
  std::size_t offset = 0;
  std::size_t leading = 0;
  std::size_t operand = 0;  // which of the call's buffers holds it
  Number* data = nullptr;

  [[nodiscard]] std::size_t least_leading() const;
  [[nodiscard]] std::size_t elements() const;  // of its buffer

  [[nodiscard]] bool stores(std::size_t i, std::size_t j) const {
    return i <= j + below && j <= i + above;
  }
  [[nodiscard]] Number& at(std::size_t i, std::size_t j = 0) const;  // which it must store
  [[nodiscard]] Number value(std::size_t i, std::size_t j = 0) const;

  [[nodiscard]] Matrix transposed() const;
  [[nodiscard]] Matrix adjoint() const;

  // Calls visit(i, j) for each stored element, in the order of memory.
  void for_each(const auto& visit) const {
    for (std::size_t line = 0; line < (row_major ? rows : columns); ++line) {
      for (std::size_t place = 0; place < (row_major ? columns : rows); ++place) {
        const auto i = row_major ? line : place;
        const auto j = row_major ? place : line;
        if (stores(i, j)) visit(i, j);
      }
    }
  }
};

// C = alpha A B + beta C, for the elements that C stores. C may be A or B.
void multiply(Number alpha, const Matrix& a, const Matrix& b, Number beta, const Matrix& c);

}  // namespace tuner::kernels::clblast
