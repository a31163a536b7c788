// From the times of candidates to a few sets. Nothing here touches a device.
//
// A candidate of the Gemm family is timed on one path. A set joins one of each path with a
// threshold, so a single compile gives the program two tuned kernels.
#pragma once

#include <span>
#include <vector>

#include "kernels/clblast/calls/call_group.hpp"

namespace tuner::kernels::calls {

using Times = std::vector<double>;  // for each call of the group

struct Candidate {
  Configuration set;
  Path path = Path::by_threshold;
  Times ms;  // empty if it failed. Where it was not timed, an estimate that keeps it from winning.
  double cost = 0;
  int timings = 1;
  bool may_win = true;
  double build_s = 0;
};

// A candidate, and the calls that a set gives to it.
struct Part {
  std::size_t candidate = 0;
  Indices calls;
};

struct Pick {
  Configuration set;
  Times ms;
  std::vector<Part> parts;
};

// The weighted sum.
double total(const CallGroup& group, const Times& ms, const Indices& which);

// Whether a set that saves this much of such a total is worth a compile.
bool pays(const CallGroup& group, double saved, double of_total, double compile_s);

// The best single set first, and then each that saves most, while it pays. A part is left with the
// calls at which its set is the fastest of those picked.
std::vector<Pick> pick_sets(const CallGroup& group, std::span<const Candidate> candidates,
                            const Indices& which, int most, double compile_s);

}  // namespace tuner::kernels::calls
