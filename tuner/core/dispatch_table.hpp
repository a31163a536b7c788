// What the tuning of a workload found: a few sets of parameters, and the one that each call gets.
#pragma once

#include <string>
#include <vector>

#include "tuner/core/value.hpp"

namespace tuner {

// In the place of an index into a dispatch table's sets: the library's own path.
inline constexpr int own_path = -1;

// Times are those of one whole call, and 0 where there is none.
struct Assignment {
  Shape shape;
  double count = 1;
  int set = own_path;
  double own_ms = 0;
  std::vector<double> times_ms;  // under each set, with its scratch memory kept between calls
  std::vector<double> plain_ms;  // the same without, as under an exported header

  [[nodiscard]] double ms_under(int index) const {
    const double ms = index == own_path ? 0 : times_ms.at(static_cast<std::size_t>(index));
    return ms > 0 ? ms : own_ms;
  }
};

struct DispatchTable {
  Configuration own;                // the library's
  std::vector<Configuration> sets;  // the first is the best single one
  // The routines whose other shapes get the first set. Empty if it is no gain over all shapes.
  std::vector<std::string> single_serves;
  std::vector<Assignment> calls;
  double compile_s = 0;  // of one set
  double switch_ms = 0;  // of one table, by an override
};

}  // namespace tuner
