// What is stored of a user's kernel that no configuration got right.
#pragma once

#include "db/queries.hpp"

namespace tuner::app {

// Keeps the trials, for their logs. Wrong results also withdraw the winners that the same source
// has at these sizes, since those were only compared with the kernel itself or with another answer.
void store_failed_kernel(db::Database& database, const db::Subject& subject,
                         const NamedValues& settings, std::vector<Trial> failures);

}  // namespace tuner::app
