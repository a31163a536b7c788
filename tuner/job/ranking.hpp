// What the times of a final show: where each finalist gains or loses, and who leads.
#pragma once

#include <vector>

#include "tuner/job/job.hpp"

namespace tuner {

// Whether it has a time at every shape.
bool serves_all(const Finalist& finalist);

// Fills in their gains and losses, and puts the best first. One that does not beat the baseline, or
// loses to it at one of `job.must_not_lose`, ranks below it. The best that `preferred` takes wins
// if it ties with the leader; that filter may be empty.
void rank_finalists(const Job& job, std::vector<Finalist>& finalists, const SetFilter& preferred);

// Of ranked finalists: the others that the first does not beat, and that could have won.
std::vector<const Finalist*> ties_with_first(const Job& job,
                                             const std::vector<Finalist>& finalists);

}  // namespace tuner
