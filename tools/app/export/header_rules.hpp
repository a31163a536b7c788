// Which parameters each call gets under the header, as rules of which the first that fits counts.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include <set>

#include "tools/app/export/export_bundle.hpp"

namespace tuner::app {

using TableSets = std::map<std::string, Configuration>;  // by the library's name for each table

// The routine's name under which tuner_apply selects, as it knows no call.
inline constexpr const char* any_routine = "*";

struct HeaderRule {
  std::vector<std::string> routines;
  TableSets sets;
  std::size_t alignment = 0;  // that the buffers must have; 0 for any
  bool needs_packed_batches = false;
  std::array<int, 6> call{};      // layout, trans_a, trans_b, m, n, k; 0 for any
  std::array<double, 5> guard{};  // see GemmTiling::is_unfit_for; all 0 for none
};

// The rules for routines that share tables. The last one fits all their calls.
struct RuleGroup {
  std::vector<HeaderRule> rules;

  // If the rules set Gemm's tiles or its threshold: each pair of the two that the library may hold,
  // by default or from a rule. The rules are safe only beside those defaults.
  std::set<Configuration> tilings;
};

std::vector<RuleGroup> header_rules(const ExportBundle& bundle);

// A change of set costs overrides there, so this can differ from the call's set under `run`.
int set_in_header(const DispatchTable& dispatch, const Assignment& call);

}  // namespace tuner::app
