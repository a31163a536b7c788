// Which parameters each call gets under `run` and under the header, from one device's results in
// one precision.
#pragma once

#include <functional>
#include <map>

#include "db/queries.hpp"
#include "tools/app/dispatch/kernel_sets.hpp"
#include "tools/app/dispatch/table_rules.hpp"

namespace tuner::app {

using TableSets = std::map<std::string, Configuration>;  // by the library's name for each table

// A kernel's results for further sizes are passed over.
inline constexpr int most_sizes_of_a_kernel = 8;

struct DispatchRule {
  std::vector<std::string> routines;
  TableSets sets;  // for all tables of its group
  tuner_condition condition{};
  const db::StoredTable* table = nullptr;  // that it is from

  [[nodiscard]] std::string routines_text() const;  // as tuner_fits takes them
};

// The rules for routines that share tables. The first that fits a call counts, and the last fits
// all their calls.
struct RuleGroup {
  TableSets defaults;
  std::vector<DispatchRule> rules;
};

struct RuleSources {
  Device device;
  Precision precision = Precision::f32;
  Consumer consumer = Consumer::run;
  std::vector<db::Winner> winners;             // in the order of merit
  std::vector<const db::StoredTable*> tables;  // the latest first

  // Those of kernel_sets() that may be applied.
  std::function<std::vector<KernelSet>(const std::vector<db::Winner>&)> sets_of;
};

// In this order: a workload's calls, calls near those and near the size of a winner, the branches
// of a spread, and the winners over a spread. Groups in which nothing is tuned are left out.
std::vector<RuleGroup> dispatch_rules(const RuleSources& sources);

}  // namespace tuner::app
