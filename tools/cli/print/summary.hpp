// What `tune` prints when it is done.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/queries.hpp"
#include "tuner/job/suspects.hpp"

namespace tuner::cli {

struct Summary {
  db::Subject subject;
  std::optional<std::string> error;  // there is then no result
  bool lacked_time = false;
  std::string remark;
  bool ranks_whole_calls = false;
  std::string run_id;
  Configuration current;
  TuningResult result;
  std::optional<Threshold> threshold;
  std::vector<std::string> restriction;  // see Kernel::restriction
  bool exports_unrestricted = false;
  int surveyed = 0;  // sets of the stock tuner
  double wall_s = 0;
  int workers = 0;
  std::uint64_t seed = 0;
  std::vector<std::string> exported;

  // Of a user's kernel.
  std::string reference;
  std::string reference_account;
  std::string checked_sizes;
  std::vector<std::string> check_warnings;
  std::vector<Suspect> suspects;
};

// Whether the command has failed for this problem: it has no result, or one that proves nothing.
inline bool has_failed(const Summary& summary) {
  return summary.error || !summary.result.shortfall.empty();
}

struct StopText {
  const char* name;
  const char* sentence;
};

StopText describe(StopReason reason);

std::string why_baseline_stays(const Tally& tally, const std::string& shortfall);

void print_summary(const Summary& summary, const std::string& export_command);
void print_overview(const std::vector<Summary>& summaries, double wall_s,
                    const std::string& export_command);

void print_summary_json(const Summary& summary);
void print_summaries_json(const std::vector<Summary>& summaries);

}  // namespace tuner::cli
