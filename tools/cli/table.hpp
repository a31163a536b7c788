#pragma once

#include <string>
#include <vector>

namespace tuner::cli {

using Table = std::vector<std::vector<std::string>>;

// In aligned columns, to standard output.
void print_table(const Table& rows, const std::string& indent = "");

// With four significant digits and its unit.
std::string format_ms(double milliseconds);

}  // namespace tuner::cli
