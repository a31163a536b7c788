// Routines on vectors of n elements.
#include <cmath>

#include "kernels/clblast/routines/dispatch.hpp"

namespace tuner::kernels::clblast {
namespace {

void axpy(Script& s) {
  const auto n = s.size("n");
  const auto x = s.vector("x", n);
  const auto y = s.vector("y", n, Use::updated);
  const auto alpha = s.alpha();
  call(s, launching(s, {"Xaxpy", "XaxpyFaster", "XaxpyFastest"}), TUNER_ROUTINE(Axpy), n, alpha, x,
       y);
  for (std::size_t i = 0; i < n; ++i) y.at(i) += alpha * x.at(i);
}

// Two batches, which are the halves of the vectors.
void axpy_batched(Script& s) {
  const auto n = s.size("n");
  const auto x = s.vector("x", 2 * n);
  const auto y = s.vector("y", 2 * n, Use::updated);
  const auto halves = []<typename T>(T) {
    return [](std::size_t size, T first, T second, cl_mem from, std::size_t offset, std::size_t inc,
              cl_mem to, std::size_t, std::size_t, cl_command_queue* queue, cl_event* event) {
      const std::array alphas{first, second};
      const std::array offsets{offset, offset + size * inc};
      return api::AxpyBatched(size, alphas.data(), from, offsets.data(), inc, to, offsets.data(),
                              inc, 2, queue, event);
    };
  };
  call(s, launching(s, {"XaxpyBatched"}), halves, n, s.alpha(), -s.alpha(), x, y);
  for (std::size_t i = 0; i < 2 * n; ++i) y.at(i) += (i < n ? s.alpha() : -s.alpha()) * x.at(i);
}

void copy(Script& s) {
  const auto n = s.size("n");
  const auto x = s.vector("x", n);
  const auto y = s.vector("y", n, Use::written);
  call(s, launching(s, {"Xcopy", "XcopyFast"}), TUNER_ROUTINE(Copy), n, x, y);
  for (std::size_t i = 0; i < n; ++i) y.at(i) = x.at(i);
}

void scal(Script& s) {
  const auto n = s.size("n");
  const auto x = s.vector("x", n, Use::updated);
  call(s, launching(s, {"Xscal", "XscalFast"}), TUNER_ROUTINE(Scal), n, s.alpha(), x);
  for (std::size_t i = 0; i < n; ++i) x.at(i) *= s.alpha();
}

void swap(Script& s) {
  const auto n = s.size("n");
  const auto x = s.vector("x", n, Use::updated);
  const auto y = s.vector("y", n, Use::updated);
  call(s, launching(s, {"Xswap", "XswapFast"}), TUNER_ROUTINE(Swap), n, x, y);
  for (std::size_t i = 0; i < n; ++i) std::swap(x.at(i), y.at(i));
}

void had(Script& s) {
  const auto n = s.size("n");
  const auto x = s.vector("x", n);
  const auto y = s.vector("y", n);
  const auto z = s.vector("z", n, Use::updated);
  const Number beta = -1;
  call(s, launching(s, {"Xhad", "XhadFaster", "XhadFastest"}), TUNER_ROUTINE(Had), n, s.alpha(), x,
       y, beta, z);
  for (std::size_t i = 0; i < n; ++i) z.at(i) = s.alpha() * x.at(i) * y.at(i) + beta * z.at(i);
}

void dot(Script& s, bool conjugates, auto routine) {
  const auto n = s.size("n");
  s.expect_sums_of(n);
  const auto x = s.vector("x", n);
  const auto y = s.vector("y", n);
  const auto result = s.vector("result", 1, Use::written);
  call(s, launching(s, {"Xdot", "XdotEpilogue"}), routine, n, Start{result}, x, y);
  multiply(1, conjugates ? x.adjoint() : x.transposed(), y, 0, result);
}

// The sum of a term for each part of each element. A complex result's imaginary part stays as it
// is.
Matrix add_up(Script& s, const std::string& kernel, auto routine, float (*term)(float)) {
  const auto n = s.size("n");
  s.expect_sums_of(n * n);  // as no terms cancel
  const auto x = s.vector("x", n);
  const auto result = s.vector("result", 1, Use::reread);
  call(s, launching(s, {kernel, kernel + "Epilogue"}), routine, n, Start{result}, x);
  float sum = 0;
  for (std::size_t i = 0; i < n; ++i) sum += term(x.at(i).real()) + term(x.at(i).imag());
  result.at(0).real(sum);
  return result;
}

void sum(Script& s) {
  const auto n = s.size("n");
  s.expect_sums_of(n);
  const auto x = s.vector("x", n);
  const auto result = s.vector("result", 1, Use::written);
  call(s, launching(s, {"Xasum", "XasumEpilogue"}), TUNER_ROUTINE(Sum), n, Start{result}, x);
  result.at(0) = 0;
  for (std::size_t i = 0; i < n; ++i) result.at(0) += x.at(i);
}

void nrm2(Script& s) {
  auto& result = add_up(s, "Xnrm2", TUNER_ROUTINE(Nrm2), [](float x) { return x * x; }).at(0);
  result.real(std::sqrt(result.real()));
  s.expect_rounding();
}

// The extreme is real, and the shape must have no offset or increment: releases differ in those.
void find(Script& s, float extreme, auto routine) {
  const auto n = s.size("n");
  const auto x = s.vector("x", n);
  const auto position = s.vector("the position", 1, Use::position);
  const auto place = s.count("at", n / 3);
  // Complex numbers go by their real part before 1.6.0, and by |re| + |im| since.
  if (is_complex(s.precision())) {
    for (std::size_t i = 0; i < n; ++i) x.at(i).real(std::abs(x.at(i).real()));
  }
  x.at(place) = extreme;
  call(s, launching(s, {"Xamax", "XamaxEpilogue"}), routine, n, Start{position}, x);
  position.at(0) = static_cast<float>(place);
}

}  // namespace

Routines level1() {
  constexpr float far = 100;
  return {{"axpy", axpy},
          {"axpy_batched", axpy_batched},
          {"copy", copy},
          {"scal", scal},
          {"swap", swap},
          {"had", had},
          {"dot", [](Script& s) { dot(s, false, TUNER_REAL_OR_COMPLEX(Dot<T>, Dotu<T>)); }},
          {"dotu", [](Script& s) { dot(s, false, TUNER_REAL_OR_COMPLEX(Dot<T>, Dotu<T>)); }},
          {"dotc", [](Script& s) { dot(s, true, TUNER_REAL_OR_COMPLEX(Dot<T>, Dotc<T>)); }},
          {"nrm2", nrm2},
          {"asum",
           [](Script& s) {
             add_up(s, "Xasum", TUNER_ROUTINE(Asum), [](float x) { return std::abs(x); });
           }},
          {"sum", sum},
          {"amax", [](Script& s) { find(s, -far, TUNER_ROUTINE(Amax)); }},
          {"amin", [](Script& s) { find(s, 0, TUNER_ROUTINE(Amin)); }},
          {"max", [](Script& s) { find(s, far, TUNER_ROUTINE(Max)); }},
          {"min",
           [](Script& s) { find(s, is_complex(s.precision()) ? 0 : -far, TUNER_ROUTINE(Min)); }}};
}

}  // namespace tuner::kernels::clblast
