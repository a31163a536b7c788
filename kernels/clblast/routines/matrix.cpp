#include "kernels/clblast/routines/matrix.hpp"

#include <utility>
#include <vector>

namespace tuner::kernels::clblast {

std::size_t Matrix::least_leading() const {
  if (packing == Packing::banded) return below + above + 1;
  return row_major ? columns : rows;
}

std::size_t Matrix::elements() const {
  if (packing == Packing::packed) return offset + rows * (rows + 1) / 2;
  return offset + leading * (row_major ? rows : columns);
}

Number& Matrix::at(std::size_t i, std::size_t j) const {
  if (row_major) std::swap(i, j);
  const auto before_diagonal = row_major ? below : above;  // in each line
  switch (packing) {
    case Packing::banded:
      return data[offset + j * leading + before_diagonal + i - j];
    case Packing::packed:
      return data[offset + i + (before_diagonal > 0 ? j * (j + 1) : j * (2 * rows - j - 1)) / 2];
    default:
      return data[offset + j * leading + i];
  }
}

Number Matrix::value(std::size_t i, std::size_t j) const {
  if (stores(i, j)) return conjugated ? std::conj(at(i, j)) : at(i, j);
  if (mirror == Mirror::zeros || !stores(j, i)) return 0;
  return conjugated != (mirror == Mirror::hermitian) ? std::conj(at(j, i)) : at(j, i);
}

Matrix Matrix::transposed() const {
  Matrix view = *this;
  std::swap(view.rows, view.columns);
  std::swap(view.below, view.above);
  view.row_major = !row_major;
  return view;
}

Matrix Matrix::adjoint() const {
  Matrix view = transposed();
  view.conjugated = !conjugated;
  return view;
}

void multiply(Number alpha, const Matrix& a, const Matrix& b, Number beta, const Matrix& c) {
  std::vector<Number> results;
  c.for_each([&](std::size_t i, std::size_t j) {
    Number sum = 0;
    for (std::size_t l = 0; l < a.columns; ++l) sum += a.value(i, l) * b.value(l, j);
    results.push_back(alpha * sum + (beta == Number(0) ? 0 : beta * c.at(i, j)));  // may be NaN
  });
  auto result = results.begin();
  c.for_each([&](std::size_t i, std::size_t j) { c.at(i, j) = *result++; });
}

}  // namespace tuner::kernels::clblast
