// From the engines' words to the distributions' values, in double precision.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "kernels/native/rng/reference.hpp"
#include "kernels/numbers.hpp"

namespace tuner::kernels::native {
namespace {

constexpr std::size_t chunk_bytes = 16;

// Rounded as in the kernels, which make halves from floats.
double uniform_of(std::uint64_t bits, std::size_t bytes) {
  if (bytes == 8) return static_cast<double>((bits >> 11U) + 1) * 0x1p-53;
  if (bytes == 4) return static_cast<float>(bits) * 0x1p-32F + 0x1p-33F;
  return static_cast<double>(bits + 1) * 0x1p-16;
}

// Newton's steps on the logarithm of the distribution function, which is concave.
double lower_quantile(double p) {
  double x = -std::sqrt(-2 * std::log(2 * p));
  for (double step = 1; std::abs(step) > 1e-8; x -= step) {
    const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
    step = std::log(below / p) * below * std::sqrt(2 * std::numbers::pi) * std::exp(x * x / 2);
  }
  return x;
}

class Writer {
 public:
  explicit Writer(const Draw& draw)
      : of_(draw.distribution),
        poisson_(of_.kind == Kind::poisson ? poisson_table(draw.lambda) : PoissonTable()) {}

  [[nodiscard]] bool is_gaussian() const {
    return of_.kind == Kind::normal || of_.kind == Kind::log_normal;
  }

  void put_real(double value, std::byte* to) const {
    encode(of_.precision(), std::array{of_.kind == Kind::log_normal ? std::exp(value) : value}, to);
  }

  void put_bits(std::uint64_t bits, std::byte* to) const {
    if (of_.kind == Kind::uniform) return put_real(uniform_of(bits, of_.bytes), to);
    if (of_.kind == Kind::poisson) {
      const auto& [least, bounds] = poisson_;
      bits = least +
             static_cast<std::uint64_t>(std::ranges::lower_bound(bounds, bits) - bounds.begin());
    }
    std::memcpy(to, &bits, of_.bytes);
  }

  // In place.
  void distribute(std::span<std::byte> values) const {
    const auto bits_at = [&](std::size_t at) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &values[at], of_.bytes);
      return bits;
    };
    if (of_.kind == Kind::bits) return;
    for (std::size_t at = 0; at < values.size(); at += of_.bytes * (is_gaussian() ? 2 : 1)) {
      if (!is_gaussian()) {
        put_bits(bits_at(at), &values[at]);
        continue;
      }
      const double radius = std::sqrt(-2 * std::log(uniform_of(bits_at(at), of_.bytes)));
      const double angle =
          std::numbers::pi * (2 * uniform_of(bits_at(at + of_.bytes), of_.bytes) - 1);
      put_real(radius * std::cos(angle), &values[at]);
      put_real(radius * std::sin(angle), &values[at + of_.bytes]);
    }
  }

 private:
  const Distribution& of_;
  PoissonTable poisson_;
};

std::vector<std::byte> sobol_values(const Draw& draw, std::uint64_t at, std::uint64_t count) {
  const Writer writer(draw);
  const auto width = draw.distribution.bytes;
  const auto each = draw.count / draw.dimensions;
  const int digits = draw.engine.point_bits();
  std::vector<std::byte> values(count * width);
  for (std::uint64_t done = 0; done < count;) {
    std::vector<std::uint64_t> fractions(std::min(count - done, each - (at + done) % each));
    sobol_fractions(draw, (at + done) / each, draw.first + (at + done) % each, fractions);
    for (const auto fraction : fractions) {
      auto* const to = &values[done++ * width];
      if (!writer.is_gaussian()) {
        writer.put_bits(fraction >> (64 - 8 * width), to);
        continue;
      }
      const bool is_upper = fraction >> 63U != 0;
      const auto from_end = (is_upper ? ~fraction : fraction) >> (64 - digits);
      const double x = lower_quantile(std::ldexp(static_cast<double>(from_end) + 0.5, -digits));
      writer.put_real(is_upper ? -x : x, to);
    }
  }
  return values;
}

}  // namespace

// Beyond seven deviations, and some more values for a small lambda, lies less than 2^-32.
PoissonTable poisson_table(double lambda) {
  const double reach = 7 * std::sqrt(lambda) + 12;
  PoissonTable table{static_cast<std::uint32_t>(std::max(0.0, lambda - reach))};
  std::vector<double> sums{0};
  while (static_cast<double>(table.least + sums.size()) < lambda + reach) {
    const auto k = static_cast<double>(table.least + sums.size() - 1);
    sums.push_back(sums.back() + std::exp(k * std::log(lambda) - lambda - std::lgamma(k + 1)));
  }
  for (const double sum : std::span(sums).subspan(1))
    table.bounds.push_back(static_cast<std::uint32_t>(sum / sums.back() * UINT32_MAX));
  table.bounds.resize(std::bit_ceil(table.bounds.size()), UINT32_MAX);
  return table;
}

std::vector<std::byte> reference_values(const Draw& draw, std::uint64_t at, std::uint64_t count) {
  if (draw.engine.family == Family::sobol) return sobol_values(draw, at, count);
  const auto width = draw.distribution.bytes;
  const auto per_chunk = chunk_bytes / width;
  const auto first = draw.first + at;
  Words words(4 * (count / per_chunk + 2));
  if (draw.engine.family == Family::counters) counter_words(draw, first / per_chunk, words);
  if (draw.engine.family == Family::recurrences) recurrence_words(draw, first / per_chunk, words);
  if (draw.engine.family == Family::twisters) twister_words(draw, first / per_chunk, words);
  const auto values = std::as_writable_bytes(std::span(words));
  Writer(draw).distribute(values);
  const auto wanted = values.subspan(first % per_chunk * width, count * width);
  return {wanted.begin(), wanted.end()};
}

std::optional<std::string> compare_values(const Distribution& distribution, std::uint64_t at,
                                          std::span<const std::byte> got,
                                          std::span<const std::byte> wanted) {
  if (std::memcmp(got.data(), wanted.data(), got.size()) == 0) return std::nullopt;
  const auto width = distribution.bytes;
  if (distribution.kind != Kind::normal && distribution.kind != Kind::log_normal) {
    const auto differing = std::ranges::mismatch(got, wanted).in1 - got.begin();
    return fmt::format("value {} is not the sequence's",
                       at + static_cast<std::size_t>(differing) / width);
  }
  // A logarithm, a root and a sine, each a few units off, at a radius of up to 9. Halves are
  // rounded once, from floats.
  const double tolerance = epsilon(distribution.precision()) * (width == 2 ? 1 : 128);
  constexpr std::size_t piece = 4096;
  std::vector<double> ours;
  std::vector<double> right;
  for (std::size_t done = 0; done < got.size() / width; done += piece) {
    ours.resize(std::min(piece, got.size() / width - done));
    right.resize(ours.size());
    decode(distribution.precision(), &got[done * width], ours);
    decode(distribution.precision(), &wanted[done * width], right);
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (!(std::abs(ours[i] - right[i]) <= tolerance * (1 + std::abs(right[i]))))
        return fmt::format("value {} is {} instead of {}", at + done + i, ours[i], right[i]);
    }
  }
  return std::nullopt;
}

}  // namespace tuner::kernels::native
