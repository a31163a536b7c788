#include "tools/cli/print/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tuner::cli {

void print_table(const Table& rows, const std::string& indent, std::FILE* to) {
  // Counts characters, not the continuation bytes of UTF-8.
  const auto width = [](const std::string& cell) {
    return std::ranges::count_if(cell, [](unsigned char c) { return (c & 0xC0U) != 0x80U; });
  };
  std::vector<std::ptrdiff_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width(row[i]));
  }
  for (const auto& row : rows) {
    std::string line = indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      (line += row[i]).append(static_cast<std::size_t>(widths[i] - width(row[i]) + 2), ' ');
    }
    fmt::print(to, "{}\n", printable(line.erase(line.find_last_not_of(' ') + 1)));
  }
}

std::string markdown_text(const std::string& text) {
  constexpr std::string_view special = "\\`*[]<>|&~#";
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto is_word = [&](std::size_t at) {
      return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    const bool may_emphasise = text[i] == '_' && !(is_word(i - 1) && is_word(i + 1));
    if (may_emphasise || special.find(text[i]) != std::string_view::npos) escaped += '\\';
    escaped += text[i] == '\n' || text[i] == '\r' ? ' ' : text[i];
  }
  return printable(escaped);
}

void print_markdown_table(const Table& rows) {
  for (const auto& row : rows) {
    for (const auto& cell : row) fmt::print("| {} ", markdown_text(cell));
    fmt::print("|\n");
    if (&row == &rows.front())
      fmt::print("|{}|\n", fmt::join(std::vector<std::string>(row.size(), "---"), "|"));
  }
}

Table transposed(const Table& rows) {
  Table turned(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) turned[i].push_back(row[i]);
  }
  return turned;
}

}  // namespace tuner::cli
