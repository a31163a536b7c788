// Names the winner: the finalists and the current parameters are timed again in turns, and the
// first in that order to pass its verification wins.
#pragma once

#include <optional>
#include <vector>

#include "tuner/job/search.hpp"
#include "tuner/job/verification.hpp"

namespace tuner {

using SetFilter = std::function<bool(const Configuration&)>;

struct FinalOutcome {
  std::optional<Standing> winner;    // absent if every entrant failed
  std::optional<Standing> baseline;  // absent if it was no entrant, or failed
  std::optional<Standing> restricted;
  std::vector<ObservedError> errors;  // of the winner
  std::vector<Standing> ties;
  std::vector<Trial> rejected;
};

// `rules.current` is the baseline, if it is among the entrants. One that does not beat it ranks
// below it. The timing ends by `race_deadline_s`, unless the fewest rounds take longer.
// If the winner is not within `restriction`, the best that is gets verified too.
FinalOutcome hold_final(JobContext bench, const VerificationRules& rules,
                        const std::vector<Configuration>& entrants, double race_deadline_s,
                        const SetFilter& restriction = {});

}  // namespace tuner
