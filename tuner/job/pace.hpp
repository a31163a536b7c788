// How long a job's final and verification will take, so that its search stops in time.
#pragma once

#include <optional>

#include "tuner/job/search.hpp"

namespace tuner {

// The seconds that pieces of work take, from what the job has measured so far.
class Pace {
 public:
  // All three must outlive this.
  Pace(const Job& job, const Trial& baseline, const Search& search, int workers)
      : job_(job), baseline_(baseline), search_(search), workers_(workers) {}

  [[nodiscard]] double build_s() const;  // of a usual trial
  [[nodiscard]] double turn_s(const Contender& contender) const;
  [[nodiscard]] double baseline_turn_s() const;
  [[nodiscard]] double metering_s() const;     // that the objective adds to a turn
  [[nodiscard]] double first_check_s() const;  // in a race whose other turns are not checked
  [[nodiscard]] double entry_s(const Contender& contender, bool is_built) const;  // to a final

  // Of the sets that lead now, and what the caller does afterwards.
  struct Closing {
    double shortest_race_s = 0;
    double verification_s = 0;
    double afterwards_s = 0;
    int most_sets = 1;  // for the table, as many as there is time for

    [[nodiscard]] double after_race_s() const { return verification_s + afterwards_s; }
  };
  [[nodiscard]] const Closing& closing() const;

 private:
  [[nodiscard]] Closing closing_with(int most_sets) const;

  const Job& job_;
  const Trial& baseline_;
  const Search& search_;
  int workers_;
  mutable std::optional<std::size_t> version_;  // of the search, when `closing_` was worked out
  mutable Closing closing_;
};

}  // namespace tuner
