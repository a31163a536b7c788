// From the winners of one device in one precision to the library's tables.
#pragma once

#include <string>
#include <vector>

#include "db/result_index.hpp"
#include "kernels/kernel.hpp"

namespace tuner::app {

struct KernelSet {
  std::string kernel;
  std::string table;
  Configuration parameters;
  std::string why_kept;      // empty if it is to be applied
  bool was_default = false;  // of the release that it was tuned with
  bool breaks_rule = false;  // of its kernel, which is then why it is kept
  Configuration defaults;

  // It must stay away from the routines that these show in, and from GemmStridedBatched unless it
  // is the same as `restricted`.
  std::vector<kernels::Defect> defects;
  Configuration restricted;  // the best that any call may get; at worst the defaults
};

// One for each kernel, from its first winner, in the catalogue's order. Gemm's threshold is that of
// the sweep or that which was settled with Xgemm's winner, whichever is the later.
std::vector<KernelSet> kernel_sets(const db::ResultIndex& index,
                                   const std::vector<db::Winner>& winners);

std::vector<KernelSet> applicable(std::vector<KernelSet> sets);  // without those that are kept

}  // namespace tuner::app
