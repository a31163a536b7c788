#include "tools/app/export/edited_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <sstream>

namespace tuner::app {

EditedText::EditedText(const std::string& text)
    : line_end_(text.find("\r\n") == std::string::npos ? "" : "\r") {
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines_.push_back({' ', line});
}

std::string EditedText::line(std::size_t index) const {
  return lines_[index].mark == '-' ? "" : lines_[index].text;
}

void EditedText::insert(std::size_t before, const std::vector<std::string>& lines) {
  for (const auto& text : lines)
    lines_.insert(lines_.begin() + static_cast<std::ptrdiff_t>(before++), {'+', text + line_end_});
}

void EditedText::replace(std::size_t index, const std::string& line) {
  auto& old = lines_[index];
  if (old.mark == '+' || old.text == line + line_end_) {
    old.text = line + line_end_;
    return;
  }
  old.mark = '-';
  insert(index + 1, {line});
}

std::string EditedText::diff(const std::string& path) const {
  constexpr std::size_t context = 3;
  const auto is_shown = [&](std::size_t i) {
    const auto first = i - std::min(i, context);
    return std::ranges::any_of(
        std::span(lines_).subspan(first, std::min(i + context + 1, size()) - first),
        [](const Line& near) { return near.mark != ' '; });
  };
  // Among the lines up to an index, those that the old or the new text has.
  const auto count = [&](std::size_t end, char foreign) {
    return std::ranges::count_if(std::span(lines_).first(end),
                                 [&](const Line& each) { return each.mark != foreign; });
  };
  std::string hunks;
  for (std::size_t begin = 0, end = 0; begin < size(); begin = end + 1) {
    std::string body;
    for (end = begin; end < size() && is_shown(end); ++end)
      body += lines_[end].mark + lines_[end].text + "\n";
    if (body.empty()) continue;
    hunks += fmt::format("@@ -{},{} +{},{} @@\n{}", count(begin, '+') + 1,
                         count(end, '+') - count(begin, '+'), count(begin, '-') + 1,
                         count(end, '-') - count(begin, '-'), body);
  }
  return hunks.empty() ? "" : fmt::format("--- a/{0}\n+++ b/{0}\n{1}", path, hunks);
}

}  // namespace tuner::app
