// A job over a spread tries whole sets of a family. Yet each trial is stored in the run of the
// kernel that it changes, as if that had been tuned alone, so that all that reads a kernel's
// results finds them.
#pragma once

#include "tuner/job/job.hpp"

namespace tuner::app {

class PartStore final : public TrialStore {
 public:
  // `job` and `part` say how the kernel's values become a whole set.
  PartStore(TrialStore& of_kernel, std::string kernel, const Job& job, const Part& part);

  std::vector<Trial> earlier_trials() override { return widened(of_kernel_.earlier_trials()); }
  std::vector<Trial> shared_trials() override { return widened(of_kernel_.shared_trials()); }
  std::optional<Configuration> earlier_winner() override;
  void note_launch(const Configuration& set) override;
  void add_trial(Purpose purpose, const Trial& trial, double at_s) override;
  void add_final(const std::vector<Standing>& /*standings*/) override {}

  [[nodiscard]] Configuration whole_set(const Configuration& values) const;

 private:
  [[nodiscard]] std::vector<Trial> widened(std::vector<Trial> trials) const;

  TrialStore& of_kernel_;
  std::string kernel_;
  Part part_;
  Configuration base_;
};

// With the part's own values, and its timed call without a name.
Trial narrowed(Trial trial, const std::string& kernel, const std::string& prefix);

}  // namespace tuner::app
