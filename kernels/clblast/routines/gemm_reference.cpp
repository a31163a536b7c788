#include "kernels/clblast/routines/gemm_reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/numbers.hpp"
#include "tuner/backend/guarded_buffer.hpp"
#include "tuner/space/random.hpp"

namespace tuner::kernels::clblast {
namespace {

using Complex = std::complex<double>;
using Vector = std::vector<Complex>;

// Multiplications up to which the host computes the whole product, in a few milliseconds.
constexpr double largest_whole_product = 1 << 21;

// In half precision, the rounding of k random terms would hide a whole missing tile. Its inputs are
// therefore -1, 0 and 1, whose sums are exact up to 2048; with this many terms that are not zero,
// that is more than ten deviations away.
constexpr double most_half_products = 16384;

// Summing k terms of deviation s in any order errs by less than 0.3 epsilon k s on average, and by
// five times that where the partial sums happen to be largest.
constexpr double term_deviation = 1.0 / 3;  // of a product of two inputs
constexpr double safety_factor = 8;
constexpr double other_roundings = 4;  // alpha, beta and the store

Complex alpha(Precision precision) {
  return is_complex(precision) ? gemm_alpha : gemm_alpha.real();
}

double element_tolerance(const GemmCall& call, Precision precision) {
  if (precision == Precision::f16) return 0;  // exact: even integers, plus beta times -1, 0 or 1
  const auto terms = static_cast<double>(call.k * parts(precision));
  return safety_factor * epsilon(precision) * (terms + other_roundings) * term_deviation *
         std::abs(alpha(precision));
}

std::vector<std::byte> make_buffer(const Storage& storage, Precision precision, std::byte gap,
                                   const auto& fill_line) {
  const auto bytes = element_bytes(precision);
  std::vector<std::byte> buffer(storage.elements() * bytes, gap);
  for (std::size_t line = 0; line < storage.batches * storage.lines; ++line) {
    fill_line(std::span(buffer).subspan(storage.line_start(line) * bytes, storage.length * bytes));
  }
  return buffer;
}

// Calls visit(line, scalars) for each line of one matrix.
void for_each_line(const MatrixView& matrix, Precision precision, std::span<const std::byte> buffer,
                   std::size_t batch, const auto& visit) {
  std::vector<double> scalars(matrix.storage.length * parts(precision));
  for (std::size_t line = 0; line < matrix.storage.lines; ++line) {
    decode(precision, &buffer[matrix.storage.line_start(batch, line) * element_bytes(precision)],
           scalars);
    visit(line, scalars);
  }
}

std::size_t rows(const MatrixView& matrix) {
  return matrix.lines_are_rows ? matrix.storage.lines : matrix.storage.length;
}

Complex element(const MatrixView& matrix, Precision precision, const std::vector<double>& scalars,
                std::size_t i) {
  if (!is_complex(precision)) return scalars[i];
  return {scalars[2 * i], matrix.conjugated ? -scalars[2 * i + 1] : scalars[2 * i + 1]};
}

// The matrix times `right`. Both `right` and the result are row-major, with `columns` columns.
Vector multiply(const MatrixView& matrix, Precision precision, std::span<const std::byte> buffer,
                std::size_t batch, const Vector& right, std::size_t columns) {
  Vector product(rows(matrix) * columns);
  const bool real = !is_complex(precision);
  for_each_line(matrix, precision, buffer, batch, [&](std::size_t line, const auto& scalars) {
    const auto length = matrix.storage.length;
    if (real && columns == 1 && matrix.lines_are_rows) {  // what every large trial pays for
      double sum = 0;
      for (std::size_t i = 0; i < length; ++i) sum += scalars[i] * right[i].real();
      product[line] = sum;
    } else if (real && columns == 1) {
      for (std::size_t i = 0; i < length; ++i) product[i] += scalars[i] * right[line].real();
    } else {
      for (std::size_t i = 0; i < length; ++i) {
        const auto [row, inner] = matrix.lines_are_rows ? std::pair(line, i) : std::pair(i, line);
        const Complex left = element(matrix, precision, scalars, i);
        for (std::size_t j = 0; j < columns; ++j) {
          product[row * columns + j] += left * right[inner * columns + j];
        }
      }
    }
  });
  return product;
}

std::string show(Complex value, Precision precision) {
  return is_complex(precision) ? fmt::format("{:.6g}{:+.6g}i", value.real(), value.imag())
                               : fmt::format("{:.6g}", value.real());
}

}  // namespace

GemmInputs make_gemm_inputs(const GemmCall& call, Precision precision) {
  Random random(call.m ^ call.n << 16U ^ std::uint64_t{call.k} << 32U);
  const double density = std::min(1.0, std::sqrt(most_half_products / static_cast<double>(call.k)));
  const auto draw = [&] {
    const double value = 2 * random.uniform() - 1;
    if (precision != Precision::f16) return value;
    return std::abs(value) < density ? std::copysign(1.0, value) : 0.0;
  };
  std::vector<double> scalars;
  const auto fill = [&](std::span<std::byte> line) {
    scalars.resize(line.size() / scalar_bytes(precision));
    std::ranges::generate(scalars, draw);
    encode(precision, scalars, line.data());
  };
  const auto fill_output = [&](std::span<std::byte> line) {
    call.beta == 0 ? static_cast<void>(std::ranges::fill(line, nan_byte)) : fill(line);
  };
  return {.a = make_buffer(call.a().storage, precision, nan_byte, fill),
          .b = make_buffer(call.b().storage, precision, nan_byte, fill),
          .c = make_buffer(call.c().storage, precision, output_guard_byte, fill_output)};
}

GemmReference::GemmReference(const GemmCall& call, Precision precision,
                             std::span<const std::byte> a, std::span<const std::byte> b,
                             std::span<const std::byte> c)
    : call_(call), precision_(precision), tolerance_(element_tolerance(call, precision)) {
  const auto n = static_cast<double>(call.n);
  if (static_cast<double>(call.m) * n * static_cast<double>(call.k) > largest_whole_product) {
    // No weight is small enough to hide an element, and no two are alike enough to hide a swap.
    Random random(call.n);
    for (std::size_t j = 0; j < call.n; ++j) {
      weights_.emplace_back((random.below(2) == 0 ? -1 : 1) * (1 + random.uniform()) / 2);
    }
    // The elements' errors add up as a random walk. The second term is the host's own rounding.
    const double host_error = element_tolerance(call, Precision::f64) * n;
    tolerance_ = tolerance_ * std::sqrt(n) + host_error;
  }
  for (std::size_t batch = 0; batch < call.c().storage.batches; ++batch) {
    auto expected = multiply(call.a(), precision, a, batch, probe(call.b(), b, batch), probes());
    const auto before = call.beta == 0 ? Vector(expected.size()) : probe(call.c(), c, batch);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      expected[i] = alpha(precision) * expected[i] + call.beta * before[i];
    }
    expected_.push_back(std::move(expected));
  }
}

Vector GemmReference::probe(const MatrixView& matrix, std::span<const std::byte> buffer,
                            std::size_t batch) const {
  if (!weights_.empty()) return multiply(matrix, precision_, buffer, batch, weights_, 1);
  Vector dense(rows(matrix) * call_.n);
  for_each_line(matrix, precision_, buffer, batch, [&](std::size_t line, const auto& scalars) {
    for (std::size_t i = 0; i < matrix.storage.length; ++i) {
      dense[matrix.lines_are_rows ? line * call_.n + i : i * call_.n + line] =
          element(matrix, precision_, scalars, i);
    }
  });
  return dense;
}

bool GemmReference::gaps_are_intact(std::span<const std::byte> c) const {
  const auto storage = call_.c().storage;
  const auto is_intact = [&](std::size_t first, std::size_t count) {
    const auto bytes = element_bytes(precision_);
    return std::ranges::all_of(c.subspan(first * bytes, count * bytes),
                               [](std::byte byte) { return byte == output_guard_byte; });
  };
  for (std::size_t line = 0; line < storage.batches * storage.lines; ++line) {
    if (!is_intact(storage.line_start(line) + storage.length, storage.leading - storage.length))
      return false;
  }
  return is_intact(0, storage.offset);
}

std::optional<std::string> GemmReference::judge(std::span<const std::byte> c) const {
  if (!gaps_are_intact(c)) return "wrote between the lines of C";
  for (std::size_t batch = 0; batch < expected_.size(); ++batch) {
    const auto found = probe(call_.c(), c, batch);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (std::abs(found[i] - expected_[batch][i]) <= tolerance_) continue;  // never for NaN
      const auto place = weights_.empty() ? fmt::format("C[{}, {}]", i / call_.n, i % call_.n)
                                          : fmt::format("a weighted sum of row {} of C", i);
      return fmt::format("{} is {}, not {}", place, show(found[i], precision_),
                         show(expected_[batch][i], precision_));
    }
  }
  return std::nullopt;
}

}  // namespace tuner::kernels::clblast
