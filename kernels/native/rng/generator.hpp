// What is asked of a random-number generator. docs/native.md says which numbers that gives.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tuner/core/problem.hpp"

namespace tuner::kernels::native {

enum class Family { counters, recurrences, twisters, sobol };

struct Engine {
  std::string name;
  Family family;
  int usual_stream_bits = 0;  // under the ordering "default"
  int spacing = 0;            // a recurrence's streams begin 2^spacing draws apart

  [[nodiscard]] bool has_dynamic_ordering() const {
    return family != Family::sobol && name != "mt19937";
  }
  [[nodiscard]] int point_bits() const { return name.ends_with("64") ? 64 : 32; }
  [[nodiscard]] bool is_scrambled() const { return name.starts_with("scrambled"); }
};

// Numbered as in values.cl.
enum class Kind { bits, uniform, normal, log_normal, poisson };

struct Distribution {
  std::string name;
  Kind kind;
  std::size_t bytes;  // of a value

  // Of values that are not integers.
  [[nodiscard]] Precision precision() const { return static_cast<Precision>(8 * bytes); }
};

const std::vector<Engine>& engines();
const std::vector<Distribution>& distributions();

inline constexpr std::int64_t most_dimensions = 3667;  // in Boost's table
inline constexpr double largest_lambda = 1e7;

// Besides a problem's arguments, a shape may have `seed` and `offset`.
struct Draw {
  explicit Draw(const Shape& shape);

  const Engine& engine;
  const Distribution& distribution;
  double lambda;
  std::uint64_t dimensions;
  std::uint64_t seed;
  std::uint64_t first;
  std::uint64_t count;
  int stream_bits;
};

// Seeds that are alike become words that are not; 0 stays 0.
constexpr std::uint64_t mixed(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

}  // namespace tuner::kernels::native
