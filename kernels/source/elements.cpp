#include "kernels/source/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/numbers.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner::kernels::source {
namespace {

static_assert(std::endian::native == std::endian::little, "integers are cut to width by memcpy");

using Kind = ElementType::Kind;

constexpr double default_threshold = 1e-3;

// Terms that cancel leave an error that goes by their own size. So an element near zero is held to
// the error that is allowed at this share of the buffer's median.
constexpr double least_share_of_median = 0.05;
constexpr std::size_t samples_for_median = 10'007;

Precision precision_of(const ElementType& type) {
  return static_cast<Precision>(8 * type.scalar_bytes);
}

double scalar_at(const ElementType& type, std::span<const std::byte> data, std::size_t index) {
  const auto* place = data.data() + index * type.scalar_bytes;
  double real = 0;
  if (type.kind == Kind::real) return decode(precision_of(type), place, {&real, 1}), real;
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, type.scalar_bytes);
  if (type.kind == Kind::natural) return static_cast<double>(bits);
  const auto spare = 64 - 8 * type.scalar_bytes;
  return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
}

}  // namespace

void ElementType::store(const Operand& number, char* place) const {
  const double real = as_real(number);
  if (kind == Kind::real)
    return encode(precision_of(*this), {&real, 1}, reinterpret_cast<std::byte*>(place));
  const auto* exact = std::get_if<std::int64_t>(&number);
  const auto whole = exact != nullptr ? *exact : std::llrint(std::trunc(real));
  std::memcpy(place, &whole, scalar_bytes);
}

std::vector<std::byte> ElementType::guard(std::size_t mark) const {
  std::vector<std::byte> bytes(scalar_bytes, std::byte{0xA5});
  bytes.front() = static_cast<std::byte>(0xA5 + 2 * mark);
  if (kind != Kind::real) return bytes;
  bytes.back() = scalar_bytes == 2 ? std::byte{0xFD} : std::byte{0xFF};
  if (scalar_bytes == sizeof(double)) bytes[6] = std::byte{0xF5};
  return bytes;
}

std::optional<ElementType> parse_element_type(const std::string& name) {
  static const auto types = [] {
    std::map<std::string, ElementType> all{{"bool", {Kind::natural, 1}}};
    std::size_t bytes = 1;
    for (const std::string word : {"char", "short", "int", "long"}) {
      const auto bits = std::to_string(8 * bytes);
      all[word] = all["int" + bits] = {Kind::integer, bytes};
      all["u" + word] = all["uint" + bits] = {Kind::natural, bytes};
      bytes *= 2;
    }
    const std::map<std::string, std::size_t> reals{{"half", 2}, {"float", 4}, {"double", 8}};
    for (const auto& [word, size] : reals) all[word] = {Kind::real, size};
    for (const auto& [word, type] : std::map(all)) {
      if (word == "bool" || std::isdigit(word.back()) != 0) continue;
      for (const std::size_t width : {2U, 3U, 4U, 8U, 16U}) {  // "int8" and "int16" are taken
        all.emplace(word + std::to_string(width),
                    ElementType{type.kind, type.scalar_bytes, std::bit_ceil(width)});
      }
    }
    return all;
  }();
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

std::string Tolerance::text() const {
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
    const double value = scalar_at(type_, std::as_bytes(std::span(expected_)), i * count / samples);
    if (std::isfinite(value) && value != 0) sizes.push_back(std::abs(value));
  }
  if (!sizes.empty()) least_scale_ = least_share_of_median * median(std::move(sizes));
}

std::optional<std::string> Expectation::fault_in(std::span<const std::byte> actual) const {
  const auto expected = std::as_bytes(std::span(expected_));
  if (std::memcmp(actual.data(), expected.data(), expected.size()) == 0) return std::nullopt;
  const bool is_exact = type_.kind != Kind::real && !tolerance_.threshold;
  const double threshold = tolerance_.threshold.value_or(default_threshold);
  const auto width = type_.scalar_bytes;
  double sum = 0;
  for (std::size_t i = 0; i < expected.size() / width; ++i) {
    if (std::memcmp(&actual[i * width], &expected[i * width], width) == 0) continue;
    const double right = scalar_at(type_, expected, i);
    const double given = scalar_at(type_, actual, i);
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

std::size_t count_nans(const ElementType& type, std::span<const std::byte> data) {
  std::size_t count = 0;
  for (std::size_t i = 0; type.kind == Kind::real && i < data.size() / type.scalar_bytes; ++i)
    count += std::isnan(scalar_at(type, data, i)) ? 1U : 0U;
  return count;
}

}  // namespace tuner::kernels::source
