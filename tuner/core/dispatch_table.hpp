// What a job over several shapes has found: a few sets of parameters, what each takes at each
// shape, and the one that each shape gets.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/core/value.hpp"

namespace tuner {

// In the place of an index into a dispatch table's sets: the baseline.
inline constexpr int default_set = -1;

// Times are those of one whole call, and 0 where there is none.
struct Assignment {
  Shape shape;
  double count = 1;
  int set = default_set;
  double default_ms = 0;
  std::vector<double> times_ms;  // under each set, with its scratch memory kept between calls
  std::vector<double> plain_ms;  // the same without, as under an exported header
  bool is_held_out = false;      // the sets were not chosen for it

  [[nodiscard]] double ms_under(int index) const {
    const double ms = index == default_set ? 0 : times_ms.at(static_cast<std::size_t>(index));
    return ms > 0 ? ms : default_ms;
  }
};

// Over a table's calls.
struct Speedups {
  double mean = 1;  // geometric
  double worst = 1;
  Shape worst_shape;
};

struct DispatchTable {
  Configuration defaults;           // the baseline
  std::vector<Configuration> sets;  // the first is the best single one
  // The routines in which the first set has been checked at other shapes than the calls'.
  std::vector<std::string> single_serves;
  std::vector<Assignment> calls;
  double compile_s = 0;  // of one set
  double switch_ms = 0;  // of one table, by an override

  [[nodiscard]] const Configuration& set_at(int index) const {
    return index == default_set ? defaults : sets.at(static_cast<std::size_t>(index));
  }
  [[nodiscard]] int single() const { return sets.empty() ? default_set : 0; }

  // If all calls get this set, or else each its own. Absent if the baseline has no times.
  [[nodiscard]] std::optional<Speedups> speedups(std::optional<int> set = std::nullopt) const;
};

}  // namespace tuner
