// What the page draws. The server answers with these, and a report holds the same answers.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "db/queries.hpp"

namespace tuner::service {

nlohmann::json winners_json(const std::vector<db::Winner>& winners);
nlohmann::json devices_json(const db::Database& database, const std::vector<Device>& present);

// As winners, each with the time of all its calls.
nlohmann::json workloads_json(const std::vector<db::StoredTable>& tables);

// The winners' times in these runs, of `tune` and of `verify --all`.
nlohmann::json history_json(const db::Database& database, const std::vector<db::StoredRun>& runs);

// A run, and its trials summed up in a size that does not grow with their number.
nlohmann::json run_picture(const db::Database& database, const db::StoredRun& run);

// Of those runs that are a benchmark's: for each suite and device, every case's latest time.
nlohmann::json suites_json(const db::Database& database, const std::vector<db::StoredRun>& runs);

}  // namespace tuner::service
