#include "kernels/native/solvers/batch.hpp"

#include <array>
#include <cstring>

#include "kernels/numbers.hpp"
#include "tuner/backend/guarded_buffer.hpp"
#include "tuner/space/random.hpp"

namespace tuner::kernels::native {
namespace {

// Primes, so that no mix-up of work-groups' matrices goes unseen. Large ones take long to check.
constexpr std::size_t most_distinct = 61;
constexpr std::size_t most_distinct_large = 11;
constexpr std::size_t small_elements = std::size_t{128} * 128;

enum class MatrixKind { plain, zero_column, scaled, ties, huge, zero, tiny, triangular, count };

std::size_t size_in(const Shape& shape, const char* name, std::size_t usual) {
  return static_cast<std::size_t>(value_or(shape, name, static_cast<std::int64_t>(usual)));
}

class Maker {
 public:
  Maker(const SolverCall& call, std::size_t index)
      : call_(call),
        kind_(call.is_hard
                  ? static_cast<MatrixKind>(index % static_cast<std::size_t>(MatrixKind::count))
                  : MatrixKind::plain),
        random_(index + 1),
        empty_column_(random_.below(call.steps())) {
    for (std::size_t row = 0; row < call.m; ++row)
      row_scales_.push_back(call.solver == Solver::getri ? 1 : line_scale());
  }

  void fill(std::byte* matrix) {
    const std::size_t parts = is_complex(call_.precision) ? 2 : 1;
    std::vector<double> scalars(call_.m * parts);
    for (std::size_t column = 0; column < call_.n; ++column) {
      const double scale = column_scale(column);
      for (std::size_t at = 0; at < scalars.size(); ++at) {
        const auto row = at / parts;
        const bool is_of_l = call_.solver == Solver::getri && row > column;
        scalars[at] = entry(row, column) * (is_of_l ? 1 : scale * row_scales_[row]);
      }
      encode(call_.precision, scalars,
             matrix + column * call_.lda * element_bytes(call_.precision));
    }
  }

  void fill_pivots(std::byte* pivots) {
    for (std::size_t step = 0; step < call_.n; ++step) {
      const auto pivot =
          static_cast<std::int32_t>(step + 1 + (call_.pivots ? random_.below(call_.n - step) : 0));
      std::memcpy(pivots + step * sizeof pivot, &pivot, sizeof pivot);
    }
  }

 private:
  double line_scale() {
    return kind_ == MatrixKind::scaled ? std::ldexp(1, static_cast<int>(random_.below(41)) - 20)
                                       : 1;
  }

  double column_scale(std::size_t column) {
    const int far = scalar_bytes(call_.precision) == 4 ? 80 : 600;  // whose square is out of range
    if (kind_ == MatrixKind::zero || (kind_ == MatrixKind::zero_column && column == empty_column_))
      return 0;
    if (kind_ == MatrixKind::huge || kind_ == MatrixKind::tiny)
      return std::ldexp(1, kind_ == MatrixKind::huge ? far : -far);
    return line_scale();
  }

  // Factors, and matrices that get no pivoting, have a heavy diagonal.
  double entry(std::size_t row, std::size_t column) {
    const double value = 2 * random_.uniform() - 1;
    if (kind_ == MatrixKind::triangular && row > column) return 0;
    if (call_.solver == Solver::geqrf || (call_.solver == Solver::getrf && call_.pivots))
      return kind_ == MatrixKind::ties ? std::round(value) : value;
    return row == column ? value + std::copysign(2, value)
                         : value / std::sqrt(static_cast<double>(call_.steps()));
  }

  const SolverCall& call_;
  MatrixKind kind_;
  Random random_;
  std::size_t empty_column_;
  std::vector<double> row_scales_;
};

template <typename Real>
Number read(const std::byte* element, std::size_t bytes) {
  std::array<Real, 2> parts{};
  std::memcpy(parts.data(), element, bytes);
  return {parts[0], parts[1]};
}

}  // namespace

SolverCall::SolverCall(const std::string& kernel, const Shape& shape, Precision of)
    : solver(kernel.starts_with("getrf") ? Solver::getrf : Solver::getri),
      pivots(kernel == "getrf" || kernel == "getri"),
      precision(of),
      n(size_in(shape, "n", 0)),
      m(size_in(shape, "m", n)),
      batch(size_in(shape, "batch_count", 1)),
      lda(m + size_in(shape, "pad", 0)),
      stride(lda * n + size_in(shape, "pad", 0)),
      is_hard(shape.contains("hard")) {
  if (kernel == "geqrf") solver = Solver::geqrf;
}

std::size_t SolverCall::extra_bytes() const {
  return steps() * (solver == Solver::geqrf ? element_bytes(precision) : sizeof(std::int32_t));
}

std::size_t SolverCall::distinct() const {
  return std::min(batch, m * n <= small_elements ? most_distinct : most_distinct_large);
}

Number element_at(Precision precision, const std::byte* elements, std::size_t index) {
  if (precision == Precision::f32) return read<float>(elements + index * 4, 4);
  if (precision == Precision::f64) return read<double>(elements + index * 8, 8);
  if (precision == Precision::c32) return read<float>(elements + index * 8, 8);
  return read<double>(elements + index * 16, 16);
}

Batch make_inputs(const SolverCall& call) {
  Batch inputs{std::vector(call.distinct() * call.matrix_bytes(), nan_byte),
               std::vector(call.distinct() * call.extra_bytes(), nan_byte)};
  for (std::size_t index = 0; index < call.distinct(); ++index) {
    Maker maker(call, index);
    maker.fill(&inputs.matrices[index * call.matrix_bytes()]);
    if (call.solver == Solver::getri) maker.fill_pivots(&inputs.extras[index * call.extra_bytes()]);
  }
  return inputs;
}

Batch repeated(const SolverCall& call, const Batch& inputs) {
  const auto repeat = [&](const std::vector<std::byte>& once, std::size_t each) {
    std::vector<std::byte> all(call.batch * each);
    for (std::size_t at = 0; at < all.size(); at += once.size())
      std::memcpy(&all[at], once.data(), std::min(once.size(), all.size() - at));
    return all;
  };
  return {repeat(inputs.matrices, call.matrix_bytes()), repeat(inputs.extras, call.extra_bytes()),
          std::vector(call.batch, -1)};
}

}  // namespace tuner::kernels::native
