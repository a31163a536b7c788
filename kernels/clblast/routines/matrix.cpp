#include "kernels/clblast/routines/matrix.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace tuner::kernels::clblast {
namespace {

// A copy by columns, on which a product of a workload's size takes a second instead of a minute.
struct Dense {
  explicit Dense(const Matrix& matrix) {
    real.reserve(matrix.rows * matrix.columns);
    imaginary.reserve(real.capacity());
    for (std::size_t j = 0; j < matrix.columns; ++j) {
      for (std::size_t i = 0; i < matrix.rows; ++i) {
        const auto value = matrix.value(i, j);
        real.push_back(value.real());
        imaginary.push_back(value.imag());
        is_complex = is_complex || value.imag() != 0;
      }
    }
  }

  std::vector<float> real;
  std::vector<float> imaginary;
  bool is_complex = false;
};

void add_multiple(std::vector<float>& sum, float factor, const float* terms) {
  if (factor == 0) return;
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * terms[i];
}

// Of a matrix that stores all its elements. Written out, a complex product has no call in it.
std::vector<Number> full_times_vector(const Matrix& a, const Matrix& x) {
  std::vector<Number> sums(a.rows);
  std::vector<Number> factors;
  for (std::size_t j = 0; j < a.columns; ++j) factors.push_back(x.value(j, 0));
  const float sign = a.conjugated ? -1 : 1;
  const auto product = [&](Number left, Number right) {
    return Number(left.real() * right.real() - sign * left.imag() * right.imag(),
                  left.real() * right.imag() + sign * left.imag() * right.real());
  };
  for (std::size_t line = 0; line < (a.row_major ? a.rows : a.columns); ++line) {
    const auto* const values = a.data + a.offset + line * a.leading;
    if (a.row_major) {
      Number sum;
      for (std::size_t j = 0; j < a.columns; ++j) sum += product(values[j], factors[j]);
      sums[line] = sum;
    } else {
      for (std::size_t i = 0; i < a.rows; ++i) sums[i] += product(values[i], factors[line]);
    }
  }
  return sums;
}

// For one column, a copy of A would cost more than the product.
std::vector<Number> times_vector(const Matrix& a, const Matrix& x) {
  if (a.packing == Packing::full && std::min(a.below, a.above) == Matrix::all)
    return full_times_vector(a, x);
  std::vector<Number> sums(a.rows);
  const auto lines = a.row_major ? a.rows : a.columns;
  const auto length = a.row_major ? a.columns : a.rows;
  for (std::size_t line = 0; line < lines; ++line) {
    for (std::size_t place = 0; place < length; ++place) {
      const auto [i, j] = a.row_major ? std::pair(line, place) : std::pair(place, line);
      sums[i] += a.value(i, j) * x.value(j, 0);
    }
  }
  return sums;
}

void store(Number alpha, Number sum, Number beta, Number& result) {
  result = alpha * sum + (beta == Number(0) ? 0 : beta * result);  // it may hold NaN
}

}  // namespace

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
  const auto rows = c.rows;
  if (c.columns == 1) {
    const auto sums = times_vector(a, b);
    for (std::size_t i = 0; i < rows; ++i) store(alpha, sums[i], beta, c.at(i, 0));
    return;
  }
  const Dense left(a);
  const Dense right(b);
  std::vector<float> real(rows);
  std::vector<float> imaginary(rows);
  for (std::size_t j = 0; j < c.columns; ++j) {
    std::ranges::fill(real, 0);
    std::ranges::fill(imaginary, 0);
    for (std::size_t l = 0; l < a.columns; ++l) {
      const auto place = j * a.columns + l;
      add_multiple(real, right.real[place], &left.real[l * rows]);
      if (!left.is_complex && !right.is_complex) continue;
      add_multiple(real, -right.imaginary[place], &left.imaginary[l * rows]);
      add_multiple(imaginary, right.real[place], &left.imaginary[l * rows]);
      add_multiple(imaginary, right.imaginary[place], &left.real[l * rows]);
    }
    for (std::size_t i = 0; i < rows; ++i) {
      if (c.stores(i, j)) store(alpha, {real[i], imaginary[i]}, beta, c.at(i, j));
    }
  }
}

}  // namespace tuner::kernels::clblast
