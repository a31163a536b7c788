// Names the winner and fills the dispatch table. The finalists and the baseline are timed again in
// turns, and only those times count. A set that is chosen and then fails its verification is
// dropped, and the choice is made again.
#pragma once

#include <optional>
#include <vector>

#include "tuner/core/result.hpp"
#include "tuner/job/job.hpp"

namespace tuner {

struct FinalRules {
  double race_deadline_s = 0;  // the timing ends by then, unless the fewest rounds take longer
  int most_sets = 1;
  double compile_s = 0;  // of a set, in a user's program
  Limits limits;
};

struct FinalOutcome {
  // Absent if every entrant failed. Where the job chooses its single sets, it is the first of them.
  std::optional<Standing> winner;
  std::optional<Standing> baseline;  // absent if it was no entrant, or failed
  std::optional<Standing> restricted;
  std::vector<ObservedError> errors;         // of the winner
  std::vector<std::string> checks_left_out;  // for the winner and the table's sets
  std::vector<Standing> ties;
  std::vector<Trial> rejected;
  std::optional<DispatchTable> table;  // if the job has several shapes
  std::vector<Finalist> finalists;     // without those that have failed
};

// The job's baseline may be among the entrants. One that does not beat it, or loses to it where it
// must not, ranks below it. If the winner is outside the restriction of the job's one part, the
// best that is within gets verified too.
FinalOutcome hold_final(JobContext context, const Job& job,
                        const std::vector<Configuration>& entrants, const FinalRules& rules);

// At one of the domain's shapes, which it must serve.
Standing standing_of(const Job& job, const Finalist& finalist, std::size_t shape);

// What these finalists take at the shapes that have a weight. Each shape gets the best that
// gains there. `baseline` is null if it has failed.
DispatchTable table_of(const Job& job, const Finalist* baseline,
                       const std::vector<const Finalist*>& finalists);

}  // namespace tuner
