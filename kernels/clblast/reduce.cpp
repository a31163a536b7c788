#include "kernels/clblast/reduce.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <utility>
#include <vector>

#include "tuner/core/text.hpp"

namespace tuner::kernels::clblast {
namespace {

struct Line {
  std::string_view text;
  std::string code;           // without its comment and indentation
  bool is_directive = false;  // also the continuation of one
};

struct Function {
  std::string name;
  bool is_kernel = false;
  std::size_t first = 0;  // lines
  std::size_t last = 0;
  std::set<std::string> mentions;
};

std::vector<Line> split(std::string_view source) {
  std::vector<Line> lines;
  for (bool continued = false; !source.empty();) {
    const auto text = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(text.size() + 1, source.size()));
    auto code = trimmed(text.substr(0, text.find("//")));
    const bool is_directive = continued || code.starts_with('#');
    continued = is_directive && code.ends_with('\\');
    lines.push_back({text, std::move(code), is_directive});
  }
  return lines;
}

// The names that stand before an opening parenthesis.
std::vector<std::string> calls(const std::string& code) {
  std::vector<std::string> names;
  std::string word;
  bool word_ended = false;
  for (const char c : code) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
      if (std::exchange(word_ended, false)) word.clear();
      word += c;
    } else if (c == ' ') {
      word_ended = true;
    } else {
      if (c == '(' && !word.empty()) names.push_back(word);
      word.clear();
    }
  }
  return names;
}

// From 1.6.0 a kernel's first line stands twice, in the two branches of an #if.
Function read_function(const std::vector<Line>& lines, std::size_t first) {
  Function function{.is_kernel = lines[first].code.starts_with("__kernel"), .first = first};
  std::ptrdiff_t depth = 0;
  for (function.last = first; function.last + 1 < lines.size(); ++function.last) {
    const auto& line = lines[function.last];
    if (line.is_directive) continue;
    for (auto& name : calls(line.code)) {
      if (name == "__attribute__" || name == "reqd_work_group_size") continue;
      if (function.name.empty()) function.name = name;
      function.mentions.insert(std::move(name));
    }
    const auto closed = std::ranges::count(line.code, '}');
    depth += std::ranges::count(line.code, '{') - closed;
    if (closed > 0 && depth == 0) break;
  }
  return function;
}

}  // namespace

std::string reduce_source(std::string_view source, const std::set<std::string>& keep) {
  const auto lines = split(source);
  std::vector<Function> functions;
  std::set<std::string> needed = keep;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto& code = lines[i].code;
    if (!lines[i].is_directive &&
        (code.starts_with("__kernel") || code.starts_with("INLINE_FUNC"))) {
      functions.push_back(read_function(lines, i));
      i = functions.back().last;
    } else {
      for (auto& name : calls(code)) needed.insert(std::move(name));
    }
  }

  // C defines a function before its use, so one pass from the end finds all that is needed.
  std::vector<bool> dropped(lines.size(), false);
  for (auto& function : std::views::reverse(functions)) {
    if ((function.is_kernel ? keep : needed).contains(function.name)) {
      needed.merge(function.mentions);
      continue;
    }
    for (auto i = function.first; i <= function.last; ++i) {
      dropped[i] = !lines[i].is_directive || lines[i].code.starts_with("#pragma");
    }
  }

  std::string reduced;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!dropped[i]) reduced += lines[i].text;
    reduced += '\n';  // a compiler's messages keep their line numbers
  }
  return reduced;
}

}  // namespace tuner::kernels::clblast
