#include "tools/cli/print/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

namespace tuner::cli {

namespace {

bool begins_character(unsigned char byte) { return (byte & 0xC0U) != 0x80U; }  // in UTF-8

std::size_t width(const std::string& cell) {
  return static_cast<std::size_t>(std::ranges::count_if(cell, begins_character));
}

std::vector<std::size_t> column_widths(const Table& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width(row[i]));
  }
  return widths;
}

}  // namespace

std::size_t width_of(const Table& rows) {
  const auto widths = column_widths(rows);
  return std::accumulate(widths.begin(), widths.end(), 2 * (widths.size() - 1));
}

std::string shortened(std::string text, std::size_t most) {
  if (width(text) <= most) return text;
  while (width(text) >= most) text.pop_back();
  return text + "…";
}

void print_wrapped(const std::string& text, const std::string& indent, std::size_t most) {
  std::istringstream words(printable(text));
  std::string line;
  for (std::string word; words >> word;) {
    if (!line.empty() && width(line) + 1 + width(word) > most) {
      fmt::print("{}\n", line);
      line = indent + " ";
    }
    line += (line.empty() ? indent : " ") + word;
  }
  fmt::print("{}\n", line);
}

void print_table(const Table& rows, const std::string& indent, std::FILE* to) {
  const auto widths = column_widths(rows);
  for (const auto& row : rows) {
    std::string line = indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      (line += row[i]).append(widths[i] - width(row[i]) + 2, ' ');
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
