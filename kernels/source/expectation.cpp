#include "kernels/source/expectation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tuner/measure/statistics.hpp"

namespace tuner::kernels::source {
namespace {

constexpr double default_threshold = 1e-3;

// Terms that cancel leave an error that goes by their own size. So an element near zero is held to
// the error that is allowed at this share of the buffer's median.
constexpr double least_share_of_median = 0.05;
constexpr std::size_t samples_for_median = 10'007;

}  // namespace

std::string Tolerance::text(const ElementType& type) const {
  if (is_exact_for(type)) return "none for integers";
  const char* how = method == Method::absolute ? "absolute" : "summed over the buffer";
  return fmt::format("{:g}, {}", threshold.value_or(default_threshold),
                     method == Method::relative ? "relative" : how);
}

Expectation::Expectation(ElementType type, std::string expected, Tolerance tolerance)
    : type_(type), expected_(std::move(expected)), tolerance_(tolerance) {
  const auto count = expected_.size() / type_.scalar_bytes;
  const auto samples = std::min(count, samples_for_median);
  std::vector<double> sizes;
  for (std::size_t i = 0; i < samples; ++i) {
    const double value = type_.read(std::as_bytes(std::span(expected_)), i * count / samples);
    if (std::isfinite(value) && value != 0) sizes.push_back(std::abs(value));
  }
  if (!sizes.empty()) least_scale_ = least_share_of_median * median(std::move(sizes));
}

std::optional<std::string> Expectation::fault_in(std::span<const std::byte> actual) const {
  const auto expected = std::as_bytes(std::span(expected_));
  if (std::memcmp(actual.data(), expected.data(), expected.size()) == 0) return std::nullopt;
  const bool is_exact = tolerance_.is_exact_for(type_);
  const double threshold = tolerance_.threshold.value_or(default_threshold);
  const auto width = type_.scalar_bytes;
  double sum = 0;
  for (std::size_t i = 0; i < expected.size() / width; ++i) {
    if (std::memcmp(&actual[i * width], &expected[i * width], width) == 0 || type_.is_padding(i))
      continue;
    const double right = type_.read(expected, i);
    const double given = type_.read(actual, i);
    if (std::isnan(right) && std::isnan(given)) continue;
    double error = std::abs(given - right);
    if (tolerance_.method == Tolerance::Method::summed) error = sum += error;
    if (tolerance_.method == Tolerance::Method::relative && error > 0)
      error /= std::max(std::abs(right), least_scale_);
    if (!is_exact && error <= threshold) continue;
    return fmt::format("[{}] is {:.9g}, not {:.9g}{}", i / type_.scalars, given, right,
                       sum > 0 ? fmt::format(", and the differences sum to {:.3g}", sum) : "");
  }
  return std::nullopt;
}

}  // namespace tuner::kernels::source
