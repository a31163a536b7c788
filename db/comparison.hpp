// Winners of one and the same problem, side by side.
#pragma once

#include <functional>

#include "db/queries.hpp"
#include "db/result_table.hpp"

namespace tuner::db {

// The time of a set on a column's device, divided by that of the column's winner. It is infinite if
// the set failed there, and absent if it was not tried.
using Slowdown = std::optional<double>;

struct ComparedColumn {
  Winner winner;
  std::int64_t results = 0;
  Effects effects;                   // in the run with the most results
  std::vector<Slowdown> of_winners;  // for each column's, unless there are very many
  Slowdown of_common;
};

struct Comparison {
  Problem problem;
  std::vector<ComparedColumn> columns;

  // Of the sets that were right in every column, that with the least geometric mean of slowdowns.
  std::optional<Configuration> common;
};

// With more columns than this, the table of each winner on each device is left out.
inline constexpr std::size_t most_crossed_columns = 12;

struct ComparisonRules {
  bool by_run = false;  // a column has its winner's run, and not all runs of its subject
  std::function<bool(const Configuration&)> may_be_common;
};

// Those that have no time come last.
Comparison compare(const Database& database, std::vector<Winner> winners,
                   const ComparisonRules& rules);

}  // namespace tuner::db
