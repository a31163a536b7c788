// What shapes a search.
#pragma once

#include "tools/app/values.hpp"
#include "tuner/process/pool.hpp"
#include "tuner/search/strategy.hpp"

namespace tuner::app {

std::uint64_t random_seed();

struct SearchSettings {
  std::optional<double> budget_s;  // for all problems, with their checks
  std::optional<int> evaluations;  // of each problem
  std::optional<double> fraction;  // as evaluations, for one in this many of the space
  std::optional<int> jobs;
  std::optional<int> runs;
  const StrategyEntry* strategy = &strategies().front();
  std::string space = "wide";  // or "stock", or a file
  Text starts_file;
  std::uint64_t seed = random_seed();
  bool cold = false;
  bool may_stop_early = true;
  bool retry_failed = false;
  Shard shard;
  Text part_of;
  Text final_of;
  bool as_stock = false;         // `fraction` is then of the stock space, and lifts no budget
  bool is_budget_given = false;  // by the user; with_defaults() sets it

  [[nodiscard]] bool joins_other_searches() const { return shard.count > 1 || part_of || final_of; }
  [[nodiscard]] bool has_limit() const { return budget_s || evaluations || fraction || final_of; }

  // With the default budget for this many problems, unless something else limits the search.
  [[nodiscard]] SearchSettings with_defaults(std::size_t problems) const;

  // For one of several identical devices.
  [[nodiscard]] SearchSettings for_part(int part, int parts) const;

  [[nodiscard]] NamedValues stored() const;  // with a run
};

// For a job that has found its budget long enough. Should its plan prove wrong, it is stopped soon
// after the end of a budget that the user gave. Under the default one, it may take what it needs.
void hold_to_budget(WorkerPool& pool, const SearchSettings& settings, double unbudgeted_s = 0);

}  // namespace tuner::app
