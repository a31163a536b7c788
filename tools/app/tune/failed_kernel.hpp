// What is stored of a user's kernel that no configuration got right.
#pragma once

#include "db/queries.hpp"
#include "tools/app/tune/summary.hpp"
#include "tuner/job/job.hpp"

namespace tuner::app {

// Keeps the trials, for their logs. Wrong results also withdraw the winners that the same source
// has at these sizes, since those were only compared with the kernel itself or with another answer.
void store_failed_kernel(db::Database& database, const db::Subject& subject,
                         const NamedValues& settings, std::vector<Trial> failures);

// A configuration that only stands in for the file's default has no claim to be right if it is the
// odd one out. Then this withdraws the problem's winners, and throws JobError. `places` is the
// stand_in_fact.
void require_credible_stand_in(db::Database& database, const Summary& summary, const Job& job,
                               const std::string& places, bool has_tried_all);

// The failure with which that has withdrawn the set, if it has. Agreeing with the stand-in once
// more does not mend it.
std::optional<Trial> withdrawal_of(db::Database& database, const db::Subject& subject,
                                   const Configuration& set);

}  // namespace tuner::app
