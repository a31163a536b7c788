#include "kernels/spec/checks/own_error.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kernels/spec/checks/bounds.hpp"

namespace tuner::kernels::spec {
namespace {

// An error of this share of its bound may exceed the bound on other inputs.
constexpr double notable_share_of_bound = 1.0 / 4;

// As shares of a number's size.
constexpr double most_own_error = 1.0 / 16;
constexpr double finest_bound = 0x1p-36;
constexpr double one_float_rounding = 0x1p-24;
constexpr double least_for_float_arithmetic = 256 * one_float_rounding;

constexpr double double_per_float_rounding = 0x1p-29;

// A candidate may err as much to the other side, and where the reference happens not to.
constexpr double own_errors = 2;
constexpr double usual_errors = 16;

// Calls visit(scalar's index, plain value, error) for each real that both runs have written, on
// several threads.
void for_each_error(const Output& promoted, const Layout& layout, const Expectation& plain,
                    const auto& visit) {
  const auto& members = promoted.layout().members;
  const auto& stored = promoted.comparison() == Comparison::sum ? promoted.layout() : layout;
  for (std::size_t i = 0; i < members.size() && !plain.bounds.empty(); ++i) {
    if (!members[i].type.is_real()) continue;
    stored.read_in_parts(stored.members[i], plain.bytes, [&](std::size_t element, double value) {
      const auto at = element * promoted.layout().stride + members[i].offset;
      const auto scalar = element * members.size() + i;
      if (std::isfinite(value) && std::isfinite(plain.bounds[scalar]) &&
          !promoted.is_unwritten(members[i], at))
        visit(scalar, value, std::abs(members[i].type.read(&promoted.bytes()[at]) - value));
    });
  }
}

bool errs_within(double share, const Output& promoted, const Layout& layout,
                 const Expectation& plain) {
  std::atomic<bool> is_within = true;
  for_each_error(promoted, layout, plain, [&](std::size_t scalar, double, double error) {
    if (!(error <= share * plain.bounds[scalar] + plain.allowance) && is_within) is_within = false;
  });
  return is_within;
}

// For each scalar; 0 where nothing is compared.
struct OwnErrors {
  OwnErrors(const Output& promoted, const Layout& layout, const Expectation& plain)
      : errors(plain.bounds.size()), sizes(errors.size()) {
    for_each_error(promoted, layout, plain, [&](std::size_t scalar, double value, double error) {
      errors[scalar] = std::isnan(error) ? HUGE_VAL : error;
      sizes[scalar] = std::abs(value);
    });
    const auto members = promoted.layout().members.size();
    const auto usual = medians(sizes, members);
    for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] += usual[i % members];
  }

  [[nodiscard]] double narrowed(std::size_t scalar, double bound) const {
    return std::min(bound, double_per_float_rounding * bound + finest_bound * sizes[scalar]);
  }

  std::vector<double> errors;
  std::vector<double> sizes;  // its magnitude plus the median one
};

bool holds_doubles(const Layout& layout) { return layout.members.front().type.is<double>(); }

}  // namespace

bool agrees_with_plain(const Output& promoted, const Layout& layout, const Expectation& plain) {
  return errs_within(1, promoted, layout, plain);
}

std::optional<Accuracy> accuracy_of(const Output& promoted, const Layout& layout,
                                    const Expectation& plain) {
  const bool is_bounded = errs_within(notable_share_of_bound, promoted, layout, plain);
  if (is_bounded && !holds_doubles(layout)) return Accuracy::as_bounded;

  const OwnErrors own(promoted, layout, plain);
  bool is_fine = is_bounded;
  std::size_t compared = 0;
  std::size_t wide = 0;  // whose bounds come from float inputs
  for (std::size_t i = 0; i < own.errors.size(); ++i) {
    const double bound = plain.bounds[i];
    if (std::isinf(bound)) continue;
    if (own.errors[i] > std::max(bound + plain.allowance, most_own_error * own.sizes[i]))
      return std::nullopt;
    is_fine = is_fine && own.errors[i] <= own.narrowed(i, bound);
    ++compared;
    wide += bound > one_float_rounding * own.sizes[i] ? 1U : 0U;
  }
  if (!is_bounded) return Accuracy::coarser;
  return is_fine && 2 * wide > compared ? Accuracy::finer : Accuracy::as_bounded;
}

std::vector<double> corrected_bounds(const Output& promoted, const Layout& layout,
                                     const Expectation& plain, Accuracy accuracy) {
  const OwnErrors own(promoted, layout, plain);
  const auto& members = promoted.layout().members;
  const auto usual = medians(own.errors, members.size());
  const double least =
      accuracy == Accuracy::coarser && holds_doubles(layout) ? least_for_float_arithmetic : 0;
  std::vector bounds(plain.bounds.begin(), plain.bounds.end());
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    if (std::isinf(bounds[i])) continue;
    if (accuracy == Accuracy::finer) bounds[i] = own.narrowed(i, bounds[i]);
    const double error = own_errors * own.errors[i] + usual_errors * usual[i % members.size()];
    bounds[i] += std::clamp(error, least * own.sizes[i], most_own_error * own.sizes[i]);
  }
  return bounds;
}

}  // namespace tuner::kernels::spec
