// Learns from a table's times which of its sets a call should get that was never timed.
#pragma once

#include <vector>

#include "tools/preload/rule.hpp"

namespace tuner::app {

struct Example {
  tuner_call call;
  std::vector<double> ratios;  // each set's time over that of the defaults; infinite if unknown
  bool is_held_out = false;
};

struct Branch {
  tuner_condition condition;
  std::size_t set = 0;
};

struct BranchOptions {
  std::vector<std::size_t> features;  // that a branch may bound

  // For each set, a condition with its tile if it pads.
  std::vector<tuner_condition> sets;

  // No call may lose. Without this the baseline is just one set among the others, so a branch takes
  // the calls at which its set is likely to gain.
  bool is_cautious = true;
};

// The first branch that fits a call counts, and a call that none fits keeps the defaults. No
// cautious branch gives an example a set that loses there. Those that are held out test that; if
// one fails, it joins the others and the branches are fitted anew.
std::vector<Branch> fit_branches(const std::vector<Example>& examples,
                                 const BranchOptions& options);

// Null if none fits.
const Branch* branch_for(const std::vector<Branch>& branches, const tuner_call& call);

}  // namespace tuner::app
