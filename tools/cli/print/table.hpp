#pragma once

#include <cstdio>
#include <string>
#include <vector>
#include "tuner/core/text.hpp"

namespace tuner::cli {

using Table = std::vector<std::vector<std::string>>;

// In aligned columns.
void print_table(const Table& rows, const std::string& indent = "", std::FILE* to = stdout);

// In characters. That of a table is without its indent.
std::size_t width_of(const Table& rows);
std::string shortened(std::string text, std::size_t most);

// Further lines are indented more.
void print_wrapped(const std::string& text, const std::string& indent, std::size_t most);

// The first row is the header.
void print_markdown_table(const Table& rows);

// So that it shows as it is.
std::string markdown_text(const std::string& text);

// Its rows must be of one length.
Table transposed(const Table& rows);

}  // namespace tuner::cli
