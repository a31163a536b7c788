// The flags of `tune` that shape the search.
#pragma once

#include "tools/app/tune/search_settings.hpp"
#include "tools/cli/command.hpp"

namespace tuner::cli {

class SearchFlags {
 public:
  void declare(Flags& flags);

  [[nodiscard]] app::SearchSettings settings() const;  // throws InputError

  // The flags for the final that ends a job's shards.
  [[nodiscard]] SearchFlags for_final_of(const std::string& job) const;

  [[nodiscard]] bool joins_other_searches() const { return shard_ || part_of_ || final_of_; }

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
