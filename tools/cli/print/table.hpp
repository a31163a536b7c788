#pragma once

#include <string>
#include <vector>

namespace tuner::cli {

using Table = std::vector<std::vector<std::string>>;

// With ? for the control characters, by which an imported name could drive the terminal.
std::string printable(std::string text);

// In aligned columns, to standard output.
void print_table(const Table& rows, const std::string& indent = "");

// The first row is the header.
void print_markdown_table(const Table& rows);

// So that it shows as it is.
std::string markdown_text(const std::string& text);

// Its rows must be of one length.
Table transposed(const Table& rows);

// With four significant digits and its unit.
std::string format_ms(double milliseconds);

}  // namespace tuner::cli
