// The picked sets and the library's own path, timed in turns with the unchanged source. Only this
// decides which call gets which set.
#pragma once

#include "kernels/calls/choice.hpp"
#include "tuner/lineup.hpp"

namespace tuner::kernels::calls {

struct Finalist {
  Configuration set;
  Indices calls;  // that it has passed its checks at
};

// The first finalist is the single set, and has passed the checks for all the field's routines. A
// few rounds are run even past the deadline.
Lineup hold_final(Workbench bench, const Field& field, const std::vector<Finalist>& finalists,
                  double compile_s, double deadline_s);

std::vector<std::string> routines_of(const Field& field);

}  // namespace tuner::kernels::calls
