#include "kernels/spec/reach.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include "kernels/spec/program_text.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

using Names = std::set<std::string>;

// Stand among the names for "##", and for an #include that was not found.
const std::string pasting_mark = "##";
const std::string include_mark = "#include";

constexpr std::array<std::string_view, 20> group_prefixes{"barrier",
                                                          "get_local_",
                                                          "get_group_",
                                                          "get_num_",
                                                          "get_enqueued_",
                                                          "get_sub_group_",
                                                          "get_max_sub_",
                                                          "work_group_",
                                                          "sub_group_",
                                                          "intel_",
                                                          "async_work_group_",
                                                          "wait_group_events",
                                                          "__local",
                                                          "to_local",
                                                          "reqd_work_group_size",
                                                          "enqueue_kernel",
                                                          "__asm",
                                                          "__builtin_",
                                                          "__nvvm",
                                                          "_cl_"};

// The names that each function and macro uses. Those of all other text are under the empty name.
class Uses {
 public:
  Uses(const std::string& text, const std::string& options) {
    for (const auto& word : identifiers_in(options)) {
      macros_.insert({word, word.substr(1)});  // after "-D ", and after "-D"
      by_name[""].insert(word);
    }
    if (options.find("##") != std::string::npos) by_name[""].insert(pasting_mark);
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      auto bare = trimmed(line);
      while (bare.ends_with('\\') && std::getline(lines, line)) {
        bare.pop_back();
        bare = trimmed(bare + line);
      }
      bare.starts_with('#') ? add_directive(trimmed(bare.substr(1))) : add_code(bare + "\n");
    }
    is_understood &= depth_ == 0;
    end_declaration();
    for (const auto& [name, used] : functions_) {  // a macro may give it any other name
      by_name[macros_.contains(name) ? "" : name].insert(used.begin(), used.end());
    }
  }

  std::map<std::string, Names> by_name;
  bool is_understood = true;  // its braces pair up in the same way in every branch

 private:
  static std::vector<std::string> words_of(const std::string& text) {
    std::vector<std::string> words;
    with_words_replaced(
        text, [&](const std::string& word, std::size_t) { return words.emplace_back(word); });
    return words;
  }

  void add_directive(const std::string& line) {
    const auto words = words_of(line);
    const auto name = words.empty() ? "" : words.front();
    if (name == "define" && words.size() > 1) {
      macros_.insert(words[1]);
      by_name[words[1]].insert(words.begin() + 2, words.end());
      if (line.find("##") != std::string::npos) by_name[words[1]].insert(pasting_mark);
    } else if (name == "include") {
      by_name[""].insert(include_mark);
    } else if (name.starts_with("if")) {
      depths_at_if_.push_back(depth_);
    } else if (name.starts_with("el") || name == "endif") {
      is_understood &= !depths_at_if_.empty() && depths_at_if_.back() == depth_;
      if (name == "endif" && !depths_at_if_.empty()) depths_at_if_.pop_back();
    }
  }

  void add_code(const std::string& line) {
    char quote = 0;
    bool is_escaped = false;
    for (const char c : line) {
      declaration_ += c;
      if (quote != 0) {
        if (c == quote && !is_escaped) quote = 0;
        is_escaped = c == '\\' && !is_escaped;
        continue;
      }
      if (c == '"' || c == '\'') quote = c;
      if (c == '{') ++depth_;
      if (c == '}') is_understood &= --depth_ >= 0;
      if (depth_ == 0 && (c == '}' || c == ';')) end_declaration();
    }
  }

  // The words before an opening parenthesis in a function's head, as in f(…) or (f)(…). Branches
  // may give it several.
  static Names names_in_head(const std::string& head) {
    Names names;
    if (head.find('=') != std::string::npos) return names;
    with_words_replaced(head, [&](const std::string& word, std::size_t at) {
      const auto next = head.find_first_not_of(") \t\n", at + word.size());
      if (next != std::string::npos && head[next] == '(' && word != "__attribute__")
        names.insert(word);
      return word;
    });
    return names;
  }

  void end_declaration() {
    const auto text = std::exchange(declaration_, "");
    auto names = text.ends_with('}') ? names_in_head(text.substr(0, text.find('{'))) : Names();
    if (names.empty()) names.insert("");
    const auto used = identifiers_in(text);
    for (const auto& name : names) functions_[name].insert(used.begin(), used.end());
  }

  std::map<std::string, Names> functions_;
  Names macros_;
  std::string declaration_;
  int depth_ = 0;
  std::vector<int> depths_at_if_;
};

}  // namespace

Reach::Reach(const std::string& text, const std::string& options, const std::string& kernel_name) {
  auto uses = Uses(text, options);
  const bool is_found = uses.is_understood && uses.by_name.contains(kernel_name);
  for (std::vector<std::string> open{"", kernel_name}; !open.empty();) {
    const auto used = uses.by_name.extract(open.back());
    open.pop_back();
    if (used.empty()) continue;
    names_.insert(used.mapped().begin(), used.mapped().end());
    open.insert(open.end(), used.mapped().begin(), used.mapped().end());
  }
  if (is_found && !names_.contains(pasting_mark)) return;
  for (auto& [name, used] : uses.by_name) names_.merge(used);
  pastes_tokens_ = names_.contains(pasting_mark);
}

std::string Reach::group_dependence() const {
  const auto found = std::ranges::find_if(names_, [&](const std::string& name) {
    const auto begins = [&](std::string_view prefix) {
      return name.starts_with(prefix) ||
             (pastes_tokens_ && name.size() > 2 && name != "int" && prefix.starts_with(name));
    };
    return name == "local" || name == "asm" || name == include_mark ||
           std::ranges::any_of(group_prefixes, begins);
  });
  return found == names_.end() ? "" : *found;
}

bool Reach::has_atomics() const {
  return std::ranges::any_of(names_, [](const std::string& name) {
    return name.starts_with("atom_") || name.starts_with("atomic_") || name == "asm";
  });
}

}  // namespace tuner::kernels::spec
