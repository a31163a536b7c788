// The picked sets and the library's own path, timed in turns with the unchanged source. Only this
// decides which call gets which set.
#pragma once

#include "kernels/clblast/calls/choice.hpp"
#include "tuner/core/dispatch_table.hpp"

namespace tuner::kernels::calls {

struct Finalist {
  Configuration set;
  Indices calls;  // that it has passed its checks at
};

// The first finalist is the single set, and has passed the checks for all the group's routines. A
// few rounds are run even past the deadline.
DispatchTable hold_final(JobContext bench, const CallGroup& group,
                         const std::vector<Finalist>& finalists, double compile_s,
                         double deadline_s);

std::vector<std::string> routines_of(const CallGroup& group);

}  // namespace tuner::kernels::calls
