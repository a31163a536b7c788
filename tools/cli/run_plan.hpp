// What `run` may apply: a set goes only where this database has seen it pass its checks, with that
// device, driver and library.
#pragma once

#include <vector>

#include "db/queries.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::cli {

std::vector<preload::Target> targets_on_this_machine(const db::Database& database);

}  // namespace tuner::cli
