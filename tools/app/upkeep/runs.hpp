// Stored runs and their trials, as the commands and the server show them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "db/queries.hpp"

namespace tuner::app {

// Those of this database, then those of other machines, then other tuners'. Each keeps its order.
void put_own_runs_first(std::vector<db::StoredRun>& runs);

// By its id, or the start of it. Throws InputError unless exactly one has that.
const db::StoredRun& run_named(const std::vector<db::StoredRun>& runs, const std::string& word);

// "xgemm, precision 32, m=1024 n=1024 k=1024", or "blur.json, width=640".
std::string describe_problem(const db::StoredRun& run);

nlohmann::json run_json(const db::Database& database, const db::StoredRun& run);
nlohmann::json trial_json(const db::Row& row);  // with its whole cause

}  // namespace tuner::app
