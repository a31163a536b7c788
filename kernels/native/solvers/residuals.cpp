// Each result is multiplied by a random vector, so every element enters at the cost of reading it.
//
// Rounding errors add up like a random walk. So beside each product goes the root of the sum of
// its terms' squares, and a residual may be a few epsilons of that, times the root of the size.
// The worst-case bound would let any result pass at the suites' largest sizes.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "kernels/native/solvers/batch.hpp"
#include "kernels/numbers.hpp"
#include "tuner/space/random.hpp"

namespace tuner::kernels::native {
namespace {

using Fault = std::optional<std::string>;

struct Sum {
  Number value;
  long double squares = 0;
};

using Vector = std::vector<Sum>;

enum class Part { whole, upper, unit_lower };

long double size_of(const Number& number) {
  return std::abs(number.real()) + std::abs(number.imag());
}

template <typename T>
std::span<const T> slice(const std::vector<T>& all, std::size_t index, std::size_t each) {
  return std::span(all).subspan(index * each, each);
}

bool is_same(std::span<const std::byte> a, std::span<const std::byte> b) {
  return a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0;
}

struct Matrix {
  Matrix(const SolverCall& of, const Batch& batch, std::size_t index)
      : call(of),
        elements(slice(batch.matrices, index, of.matrix_bytes())),
        extras(slice(batch.extras, index, of.extra_bytes())) {}

  [[nodiscard]] Number at(std::size_t row, std::size_t column) const {
    return element_at(call.precision, elements.data(), column * call.lda + row);
  }

  [[nodiscard]] std::size_t pivot(std::size_t step) const {  // from 0
    std::uint32_t row = 0;
    std::memcpy(&row, &extras[step * sizeof row], sizeof row);
    return call.pivots ? std::size_t{row} - 1 : step;
  }

  [[nodiscard]] int first_zero() const {
    for (std::size_t step = 0; step < call.steps(); ++step) {
      if (at(step, step) == Number()) return static_cast<int>(step) + 1;
    }
    return 0;
  }

  [[nodiscard]] Vector times(Part part, const Vector& x) const {
    Vector y(call.m);
    for (std::size_t column = 0; column < (part == Part::unit_lower ? call.steps() : call.n);
         ++column) {
      const auto end = part == Part::upper ? std::min(column + 1, call.m) : call.m;
      for (auto row = part == Part::unit_lower ? column : 0; row < end; ++row) {
        const auto element = part == Part::unit_lower && row == column ? 1 : at(row, column);
        y[row].value += element * x[column].value;
        y[row].squares += std::norm(element) * x[column].squares;
      }
    }
    return y;
  }

  const SolverCall& call;
  std::span<const std::byte> elements;
  std::span<const std::byte> extras;
};

class Judge {
 public:
  Judge(const Matrix& in, const Matrix& out, int info, Conventions conventions)
      : call_(in.call),
        in_(in),
        out_(out),
        info_(info),
        is_strict_(conventions == Conventions::lapacks),
        tolerance_(4 * epsilon(call_.precision) *
                   (std::sqrt(static_cast<double>(std::max(call_.m, call_.n))) + 4)) {}

  [[nodiscard]] Fault verdict() const {
    const auto width = element_bytes(call_.precision);
    for (std::size_t column = 0; column < call_.n; ++column) {
      const auto from = column * call_.lda + call_.m;
      const auto to = column + 1 == call_.n ? call_.stride : (column + 1) * call_.lda;
      if (!is_same(in_.elements.subspan(from * width, (to - from) * width),
                   out_.elements.subspan(from * width, (to - from) * width)))
        return "a gap between its columns was written";
    }
    if (call_.solver == Solver::getrf) return of_lu();
    return call_.solver == Solver::getri ? of_inverse() : of_qr();
  }

 private:
  // Weighted so that a small column counts as much as a large one.
  [[nodiscard]] Vector probe() const {
    Random random(call_.n);
    Vector x;
    for (std::size_t column = 0; column < call_.n; ++column) {
      long double largest = 0;
      for (std::size_t row = 0; row < (call_.solver == Solver::getri ? column + 1 : call_.m); ++row)
        largest = std::max(largest, size_of(in_.at(row, column)));
      const double value = random.uniform() - 0.5;
      const auto weight = (value + std::copysign(0.5, value)) / (largest > 0 ? largest : 1);
      x.push_back({weight, weight * weight});
    }
    return x;
  }

  [[nodiscard]] Fault compare(const Vector& got, const Vector& wanted, const char* what) const {
    for (std::size_t row = 0; row < got.size(); ++row) {
      const auto error = std::abs(got[row].value - wanted[row].value);
      const auto scale = std::sqrt(got[row].squares);
      if (error <= tolerance_ * scale && std::isfinite(scale)) continue;
      return fmt::format("{} is off by {:.2g} in row {}, where {:.2g} is allowed", what,
                         static_cast<double>(error / scale), row, tolerance_);
    }
    return std::nullopt;
  }

  [[nodiscard]] Fault of_info(int wanted) const {
    return info_ == wanted ? Fault() : fmt::format("info is {} instead of {}", info_, wanted);
  }

  [[nodiscard]] Fault of_pivoting() const {
    const long double most = (is_complex(call_.precision) ? 2 : 1) * (1 + tolerance_);
    for (std::size_t column = 0; column < call_.steps(); ++column) {
      for (auto row = column + 1; row < call_.m; ++row) {
        if (std::norm(out_.at(row, column)) > most)
          return fmt::format("pivot {} is not the largest", column + 1);
      }
    }
    for (std::size_t row = 0; row < out_.pivot(0); ++row) {
      if (size_of(in_.at(row, 0)) >= size_of(in_.at(out_.pivot(0), 0)) * (1 + tolerance_) ||
          in_.at(row, 0) == in_.at(out_.pivot(0), 0))
        return "pivot 1 is not the first of the largest";
    }
    return std::nullopt;
  }

  [[nodiscard]] Fault of_lu() const {
    const auto x = probe();
    auto wanted = in_.times(Part::whole, x);
    for (std::size_t step = 0; step < call_.steps(); ++step) {
      if (out_.pivot(step) < step || out_.pivot(step) >= call_.m)
        return fmt::format("pivot {} is out of range", step + 1);
      std::swap(wanted[step], wanted[out_.pivot(step)]);
    }
    auto fault = compare(out_.times(Part::unit_lower, out_.times(Part::upper, x)), wanted, "L U");
    if (!fault && is_strict_ && call_.pivots) fault = of_pivoting();
    return fault ? fault : of_info(out_.first_zero());
  }

  [[nodiscard]] Fault of_inverse() const {
    if (auto fault = of_info(in_.first_zero())) return fault;
    if (!is_same(in_.extras, out_.extras)) return "its pivots were changed";
    if (info_ != 0)
      return is_same(in_.elements, out_.elements) ? Fault() : "it is singular, and was changed";
    const auto x = probe();
    auto y = in_.times(Part::unit_lower, in_.times(Part::upper, x));
    for (auto step = call_.n; step-- > 0;) std::swap(y[step], y[in_.pivot(step)]);
    return compare(out_.times(Part::whole, y), x, "the inverse times A");
  }

  [[nodiscard]] Fault of_qr() const {
    const auto x = probe();
    auto y = out_.times(Part::upper, x);
    for (auto step = call_.steps(); step-- > 0;) {
      const auto tau = element_at(call_.precision, out_.extras.data(), step);
      Sum dot{y[step].value, 1};
      for (auto row = step + 1; row < call_.m; ++row) {
        dot.value += std::conj(out_.at(row, step)) * y[row].value;
        dot.squares += std::norm(out_.at(row, step));
      }
      if (!(std::abs(2 * tau.real() - std::norm(tau) * dot.squares) <= 4 * tolerance_))
        return fmt::format("reflector {} is not unitary", step + 1);
      const bool has_lapacks_sign = tau == Number() || tau.real() >= 1 - tolerance_;
      if (is_strict_ && (!has_lapacks_sign || out_.at(step, step).imag() != 0))
        return fmt::format("reflector {} is not the one that LAPACK takes", step + 1);
      y[step].value -= tau * dot.value;
      for (auto row = step + 1; row < call_.m; ++row)
        y[row].value -= tau * dot.value * out_.at(row, step);
    }
    // Reflectors mix the rows, so all have one scale.
    const auto wanted = in_.times(Part::whole, x);
    long double squares = 0;
    for (const auto& sum : wanted) squares += sum.squares;
    for (auto& sum : y) sum.squares = squares;
    return compare(y, wanted, "Q R");
  }

  const SolverCall& call_;
  const Matrix& in_;
  const Matrix& out_;
  int info_;
  bool is_strict_;
  double tolerance_;
};

}  // namespace

std::optional<std::string> judge(const SolverCall& call, const Batch& inputs, const Batch& outputs,
                                 Conventions conventions) {
  for (std::size_t index = 0; index < call.batch; ++index) {
    const auto first = index % call.distinct();
    const Matrix out(call, outputs, index);
    const Matrix twin(call, outputs, first);
    if (index != first && is_same(out.elements, twin.elements) &&
        is_same(out.extras, twin.extras) && outputs.info[index] == outputs.info[first])
      continue;
    const Matrix in(call, inputs, first);
    if (const auto fault = Judge(in, out, outputs.info[index], conventions).verdict())
      return fmt::format("in matrix {}, {}", index, *fault);
  }
  return std::nullopt;
}

}  // namespace tuner::kernels::native
