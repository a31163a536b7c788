// The flags of `tune` that shape the search.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tools/cli/command.hpp"
#include "tuner/core/entry.hpp"
#include "tuner/search/strategy.hpp"

namespace tuner::cli {

struct SearchSettings {
  std::optional<double> budget_s;
  bool is_budget_given = false;  // by the user
  std::optional<int> evaluations;
  std::optional<double> fraction;
  std::optional<int> jobs;
  std::optional<int> runs;
  const StrategyEntry* strategy = nullptr;
  std::string space;
  Text starts_file;
  std::uint64_t seed = 0;
  bool cold = false;
  bool may_stop_early = false;
  bool retry_failed = false;
  Shard shard;
  Text part_of;
  Text final_of;
  bool as_stock = false;  // `fraction` is then of the stock space, and lifts no budget

  [[nodiscard]] NamedValues stored() const;  // with a run
};

class SearchFlags {
 public:
  void declare(Flags& flags);

  // Takes the Budget of a T1 file, unless a flag sets one. Both throw InputError.
  void adopt_budget(const Entry& file);
  [[nodiscard]] SearchSettings settings(std::size_t problems, bool as_stock) const;

  // The flags for one of several identical devices, and for the final that ends a job's shards.
  [[nodiscard]] SearchFlags for_part(int part, int parts) const;
  [[nodiscard]] SearchFlags for_final_of(const std::string& job) const;

  [[nodiscard]] bool joins_other_searches() const { return shard_ || part_of_ || final_of_; }
  void limit_jobs(int jobs) { jobs_ = jobs_.value_or(std::to_string(jobs)); }

 private:
  Text budget_;
  Text evaluations_;
  Text fraction_;
  Text strategy_;
  Text space_;
  Text starts_;
  Text seed_;
  Text jobs_;
  Text runs_;
  Text shard_;
  Text part_of_;
  Text final_of_;
  bool cold_ = false;
  bool no_early_stop_ = false;
  bool retry_failed_ = false;
};

void declare_strategy(Flags& flags, Text& name);
const StrategyEntry& chosen_strategy(const Text& name);
std::uint64_t parse_seed(const std::string& text);

}  // namespace tuner::cli
