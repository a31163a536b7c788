// The dispatch rule, for C++.
#pragma once

#include <cstring>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/preload/call.hpp"

// NOLINTBEGIN
#define TUNER_CAST(type, value) static_cast<type>(value)
#include "configs/dispatch_rule.h"
#include "configs/overlap.h"
// NOLINTEND

namespace tuner::preload {

using Parameters = std::map<std::string, std::size_t>;
using Tables = std::map<std::string, Parameters>;  // by the library's name for each

// Stands for a routine where the call is not known.
inline constexpr const char* any_routine = "*";

// Stands for one where the call is to have the default parameters; see configs/overlap.h.
inline constexpr const char* overlapping_routine = "overlap";

// The places are those of A, B, C, x and y.
bool overlaps(const Call& call, std::span<const tuner_place> places);

// The result points into `call`, and has buffers that are aligned for any set.
tuner_call describe(const Call& call);

struct Rule {
  std::string routines;  // each between spaces
  tuner_condition condition{};
  std::size_t set = 0;
  int result = -1;  // the dispatch table that it is from, if it stands and falls with that

  [[nodiscard]] bool fits(const tuner_call& call) const {
    return tuner_fits(routines.c_str(), &condition, &call) != 0;
  }
};

}  // namespace tuner::preload
