// The columns of a workload file, under our names and under those of other BLAS libraries'
// benchmarks and logs. One that bears on the call is read or refused, never passed over.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/problem.hpp"

namespace tuner::app {

using Cells = std::map<std::string, std::string>;  // by column

// The column that a heading stands for, if any.
std::optional<std::string> find_column(const std::string& heading);

// For a column that is not known. They throw InputError if it seems to bear on the call.
void require_harmless_heading(const std::string& heading);
void require_harmless_cell(const std::string& heading, const std::string& text);

// What a row says beyond the fields of a call.
struct RowFacts {
  std::optional<Precision> precision;
  std::string obstacle;  // why CLBlast cannot make such a call; empty if it can
};

// Leaves the routine, count, device, library and the fields of a trace. Throws InputError.
RowFacts translate_row(Cells& cells);

// The digits of "64.0", "64,00", "6.4E+01", or of "1K" as CLBlast's clients print 1024. Any other
// text stays, such as "1.000", which may be thousands, and "1.2E+06", which may be rounded.
std::string whole_number(const std::string& text);

}  // namespace tuner::app
