// The engine's view of the database: the memory of one problem on one device with one version of
// the software. Whatever is added is durable when the call returns.
#pragma once

#include <optional>
#include <vector>

#include "tuner/core/result.hpp"
#include "tuner/core/trial.hpp"

namespace tuner {

enum class Purpose { baseline, search, final, verification };

class TrialStore {
 public:
  virtual ~TrialStore() = default;

  // What earlier runs found, one trial per configuration. One that failed a final or a
  // verification, or was on the device when the machine went down, appears as that failure.
  virtual std::vector<Trial> earlier_trials() = 0;
  virtual std::optional<Configuration> earlier_winner() = 0;

  // What other searches on identical devices have found since the last call.
  virtual std::vector<Trial> shared_trials() { return {}; }

  virtual void note_launch(const Configuration& configuration) = 0;
  virtual void add_trial(Purpose purpose, const Trial& trial, double at_s) = 0;

  // In order of preference: the first that then passes its verification is the winner.
  virtual void add_final(const std::vector<Standing>& standings) = 0;
};

}  // namespace tuner
