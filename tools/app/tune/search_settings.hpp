// What shapes a search.
#pragma once

#include "tools/app/values.hpp"
#include "tuner/process/pool.hpp"
#include "tuner/search/strategy.hpp"

namespace tuner::app {

inline constexpr double default_budget_s = 60;
inline constexpr std::int64_t most_runs = 10'000;
inline constexpr std::int64_t most_jobs = 1024;

std::uint64_t random_seed();

struct SearchSettings {
  std::optional<double> budget_s;  // for all problems, with their checks
  std::optional<double> search_s;  // in its place, for the search alone. It is never too short.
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
  Text workload;                 // its file's name, which is only stored
  bool as_stock = false;         // `fraction` is then of the stock space, and lifts no budget
  bool is_budget_given = false;  // by the user; with_defaults() sets it

  [[nodiscard]] bool joins_other_searches() const { return shard.count > 1 || part_of || final_of; }
  [[nodiscard]] bool has_limit() const {
    return budget_s || search_s || evaluations || fraction || final_of;
  }

  // With the default budget for this many problems, unless something else limits the search.
  [[nodiscard]] SearchSettings with_defaults(std::size_t problems) const;

  // For a job over a spread by itself. A GPU times its calls in less than a processor.
  void shorten_default_for(const Device& device);

  // For one of several identical devices.
  [[nodiscard]] SearchSettings for_part(int part, int parts) const;

  [[nodiscard]] NamedValues stored() const;  // with a run
};

// For a job that has found its budget long enough. Should its plan prove wrong, it is stopped soon
// after the end of a budget that the user gave. Under the default one, it may take what it needs.
void hold_to_budget(WorkerPool& pool, const SearchSettings& settings, double unbudgeted_s = 0);

}  // namespace tuner::app
