// Comma-separated values, for spreadsheets and scripts.
#pragma once

#include <iosfwd>
#include <vector>

#include "tuner/core/value.hpp"

namespace tuner::db {

// Text is quoted where it must be. If a spreadsheet would take it for a formula, it also gets an
// apostrophe in front.
void write_csv_row(std::ostream& out, const std::vector<Value>& cells);

}  // namespace tuner::db
