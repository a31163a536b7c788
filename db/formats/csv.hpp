// Comma-separated values, for spreadsheets and scripts.
#pragma once

#include <functional>
#include <iosfwd>

#include "db/queries.hpp"

namespace tuner::db {

// Text is quoted where it must be. If a spreadsheet would take it for a formula, it also gets an
// apostrophe in front.
void write_csv_row(std::ostream& out, const std::vector<Value>& cells);

// What is known against a set; empty if nothing is.
using Warner = std::function<std::string(const Problem&, const Configuration&)>;

// A row for each trial of these runs, with a column for each parameter that any of them has.
void write_csv(std::ostream& out, const Database& database, const std::vector<StoredRun>& runs,
               const Warner& warn);

}  // namespace tuner::db
