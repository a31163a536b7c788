// Deleting runs. Their ids are kept, so that `pull` and `push` do not bring them back.
#pragma once

#include <set>
#include <string>

#include "db/database.hpp"

namespace tuner::db {

using RunIds = std::set<std::string>;

// The other runs that name or have verified a set which a failed check of these runs withdraws.
// Without that check, the set would be used again.
RunIds runs_withdrawn_by(const Database& database, const RunIds& runs);

// Both are for use within a transaction. The first keeps no id.
void erase_run(Database& database, const std::string& id);
void remove_runs(Database& database, const RunIds& runs);

RunIds removed_runs(const Database& database);

}  // namespace tuner::db
