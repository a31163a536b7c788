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

std::vector<std::string_view> words_in(std::string_view code) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<std::string_view> words;
  for (const auto* at = code.begin(); at != code.end();) {
    const auto* const end = std::find_if_not(at, code.end(), is_letter);
    if (end != at) words.emplace_back(at, end);
    at = std::find_if(end, code.end(), is_letter);
  }
  return words;
}

bool begins_function(const Line& line) {
  return !line.is_directive &&
         (line.code.starts_with("__kernel") || line.code.starts_with("INLINE_FUNC"));
}

// From 1.6.0 a kernel's first line stands twice, in the two branches of an #if.
Function read_function(const std::vector<Line>& lines, std::size_t first) {
  Function function{.first = first};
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

// Which lines define each name, and which conditions each line stands under. A line that is not
// understood is taken to matter to every kernel.
class Definitions {
 public:
  explicit Definitions(std::string_view source) : lines_(split(source)), group_of_(lines_.size()) {
    read_conditions();
    for (std::size_t first = 0, last = 0; first < lines_.size(); first = ++last) {
      const auto& code = lines_[first].code;
      const auto words = words_in(code);
      std::string name;
      if (begins_function(lines_[first])) {
        const auto function = read_function(lines_, first);
        std::tie(name, last) = std::tie(function.name, function.last);
      } else if (code.starts_with("#define") && words.size() > 1) {
        name = words[1];
        while (last + 1 < lines_.size() && lines_[last].code.ends_with('\\')) ++last;
      } else if (code.starts_with("typedef") && code.find_first_of("{;,([") == code.size() - 1) {
        name = words.back();
      } else if (code.empty() || is_condition(code)) {
        continue;
      }
      for (auto i = first; i <= last; ++i) lines_of_[name].push_back(i);
    }
  }

  [[nodiscard]] std::string text_for(const std::string& kernel) const {
    std::vector<bool> is_needed(lines_.size());
    std::set<std::string_view> met;
    std::vector<std::size_t> open;
    const auto need = [&](std::string_view name) {
      const auto found = lines_of_.find(name);
      if (found != lines_of_.end() && met.insert(name).second)
        open.insert(open.end(), found->second.begin(), found->second.end());
    };
    need("");
    need(kernel);
    while (!open.empty()) {
      const auto i = open.back();
      open.pop_back();
      if (is_needed[i]) continue;
      is_needed[i] = true;
      std::ranges::for_each(words_in(lines_[i].code), need);
      std::ranges::copy(groups_[group_of_[i]], std::back_inserter(open));
    }
    std::string text = kernel + '\n';
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (is_needed[i] && !lines_[i].code.empty()) text += lines_[i].code + '\n';
    }
    return text;
  }

 private:
  static bool is_condition(const std::string& code) {
    return code.starts_with("#if") || code.starts_with("#el") || code.starts_with("#endif");
  }

  // A group has the lines from #if to #endif that are conditions, and its outer group's #if.
  void read_conditions() {
    std::vector<std::size_t> nest{0};
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const auto& code = lines_[i].code;
      if (code.starts_with("#if")) {
        const auto outer = nest.back();
        nest.push_back(groups_.size());
        groups_.push_back(outer == 0 ? std::vector<std::size_t>()
                                     : std::vector{groups_[outer].back()});
      }
      group_of_[i] = nest.back();
      if (nest.size() > 1 && is_condition(code)) groups_[nest.back()].push_back(i);
      if (nest.size() > 1 && code.starts_with("#endif")) nest.pop_back();
    }
  }

  std::vector<Line> lines_;
  std::vector<std::size_t> group_of_;  // by line
  std::vector<std::vector<std::size_t>> groups_{{}};
  std::map<std::string, std::vector<std::size_t>, std::less<>> lines_of_;  // by name
};

}  // namespace

std::map<std::string, std::string> lines_of_kernels(std::string_view source,
                                                    const std::set<std::string>& kernels) {
  const Definitions definitions(source);
  std::map<std::string, std::string> texts;
  for (const auto& kernel : kernels) {
    auto text = definitions.text_for(kernel);
    // Pasted tokens can name anything.
    texts[kernel] = text.find("##") == std::string::npos ? text : text + std::string(source);
  }
  return texts;
}

std::string reduce_source(std::string_view source, const std::set<std::string>& keep) {
  const auto lines = split(source);
  std::vector<Function> functions;
  std::set<std::string> needed = keep;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto& code = lines[i].code;
    if (begins_function(lines[i])) {
      functions.push_back(read_function(lines, i));
      i = functions.back().last;
    } else {
      for (auto& name : calls(code)) needed.insert(std::move(name));
    }
  }

  // C defines a function before its use, so one pass from the end finds all that is needed.
  std::vector<bool> dropped(lines.size(), false);
  for (auto& function : std::views::reverse(functions)) {
    if (needed.contains(function.name)) {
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
