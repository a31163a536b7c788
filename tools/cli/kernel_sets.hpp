// From the winners of one device in one precision to the library's tables.
#pragma once

#include <string>
#include <vector>

#include "db/queries.hpp"

namespace tuner::cli {

struct KernelSet {
  std::string kernel;
  std::string table;
  Configuration parameters;
  std::string why_kept;      // empty if it is to be applied
  bool is_librarys = false;  // of the release that it was tuned with
};

// One for each kernel, from its first winner, in the catalogue's order. Gemm's threshold is that of
// the sweep or that which was settled with Xgemm's winner, whichever is the later.
std::vector<KernelSet> kernel_sets(const std::vector<db::Winner>& winners);

}  // namespace tuner::cli
