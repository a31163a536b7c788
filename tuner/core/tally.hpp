// How a search's candidates fared, and what that allows us to say if none of them has won.
#pragma once

#include <map>
#include <string>

#include "tuner/core/trial.hpp"

namespace tuner {

enum class StopReason { budget, evaluations, exhausted, converged };

std::string_view to_text(StopReason reason);  // its name here

struct Tally {
  int evaluated = 0;               // new trials
  int reused = 0;                  // trials taken from the record
  std::map<Status, int> statuses;  // of the new trials
  double build_s = 0;              // of those, summed over the workers
  double device_s = 0;
  double starved_s = 0;  // a worker was idle and the strategy had no candidate ready

  // Of the new trials and the stored ones.
  std::map<Status, int> all_statuses;
  std::map<Status, std::string> first_causes;
  int compiles_timed_out = 0;
  double longest_timed_out_s = 0;  // among those compiles

  void add_new(const Trial& trial);
  void add_stored(const Trial& trial);

  [[nodiscard]] int failed() const;  // of the new trials

  // "3 of 9 candidates failed (2 timed out, such as: ...; 1 ...)". Empty if none did.
  [[nodiscard]] std::string failures() const;

 private:
  void add(const Trial& trial);
};

// Why a search that has found nothing better proves nothing, and what to do about it. It is empty
// if the search had a fair chance. `budget_for_trials_s` would leave time for a few trials.
std::string shortfall(const Tally& tally, StopReason stop_reason, double budget_for_trials_s);

}  // namespace tuner
