// The database as JSON, which docs/results.schema.json describes: a list for each table, with a row
// on each line and in a fixed order, so that a new run shows in a diff as new lines.
//
// Two tables are left out. `digests` is derived, and `imports` says what came from elsewhere, which
// is all of this file wherever it is imported.
#pragma once

#include <set>

#include "db/import_writer.hpp"

namespace tuner::db {

void write_tuner_json(std::ostream& out, const Database& database,
                      const std::set<std::string>& runs);

// Takes another database's rows as if they came from its JSON. Returns the format's name.
std::string copy_database(const std::filesystem::path& path, ImportWriter& writer);

}  // namespace tuner::db
