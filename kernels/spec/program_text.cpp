#include "kernels/spec/program_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <sstream>
#include <utility>

#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_program = 32'000'000;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// Where the comment or the literal that begins at `at` ends; `at` if none begins there.
std::size_t end_of_token(std::string_view text, std::size_t at) {
  const auto rest = text.substr(at);
  if (rest.starts_with("/*")) return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  const bool is_literal = rest[0] == '"' || rest[0] == '\'';
  if (!is_literal && !rest.starts_with("//")) return at;
  for (auto end = at + 1; end < text.size(); ++end) {
    if (text[end] == '\n') return end;
    if (is_literal && text[end] == rest[0]) return end + 1;
    if (text[end] == '\\') ++end;
  }
  return text.size();
}

// The lines keep their numbers, and those that a comment joins stay joined.
std::string without_comments(std::string text) {
  std::erase(text, '\r');
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::string code;
  std::size_t held_lines = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto end = std::max(end_of_token(text, at), at + 1);
    const auto token = std::string_view(text).substr(at, end - at);
    if (token.size() > 1 && token[0] == '/') {
      held_lines += static_cast<std::size_t>(std::ranges::count(token, '\n'));
      code += ' ';
    } else {
      code += token;
      if (token == "\n" && !code.ends_with("\\\n")) code.append(std::exchange(held_lines, 0), '\n');
    }
    at = end;
  }
  return code;
}

struct Directive {
  std::string name;  // empty for a line that is none
  std::string rest;
};

std::string leading_word(const std::string& text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_character)};
}

Directive directive_in(const std::string& line) {
  if (!trimmed(line).starts_with('#')) return {};
  const auto body = trimmed(trimmed(line).substr(1));
  const auto name = leading_word(body);
  return {name, trimmed(body.substr(name.size()))};
}

class Includer {
 public:
  explicit Includer(const std::vector<fs::path>& folders) : folders_(folders) {}

  void insert(const fs::path& file, const std::optional<std::string>& given = std::nullopt) {
    const auto identity = fs::weakly_canonical(file);
    if (!open_.insert(identity).second) return;  // as its guard would
    const auto content = given ? *given : read_file(file);
    program.files.push_back(file);
    if (content.find('\0') != std::string::npos)
      throw InputError(file.string() + " is no plain text; save it as UTF-8");
    program.fingerprint = fingerprint(program.fingerprint + content);

    bool is_guarded = false;
    int number = 1;
    mark_line(file, number);
    std::istringstream lines(without_comments(content));
    for (std::string line; std::getline(lines, line);) {
      ++number;
      const auto [name, rest] = directive_in(line);
      if (const auto included = name == "include" ? locate(rest, file) : fs::path();
          !included.empty()) {
        insert(included);
        mark_line(file, number);
      } else if (name == "pragma" && rest == "once" && !std::exchange(is_guarded, true)) {
        program.text += fmt::format("#ifndef once_{0}\n#define once_{0}\n", fingerprint(content));
        mark_line(file, number);
      } else {
        program.text += line + "\n";
      }
      if (program.text.size() > longest_program)
        throw InputError(file.string() + ": with its includes, the source is too long");
    }
    if (is_guarded) program.text += "#endif\n";
    open_.erase(identity);
  }

  ProgramText program;

 private:
  void mark_line(const fs::path& file, int number) {
    auto name = file.filename().string();
    std::ranges::replace_if(name, [](char c) { return c != '.' && !is_word_character(c); }, '-');
    program.text += fmt::format("\n#line {} \"{}\"\n", number, name);
  }

  // What is not found stays for the compiler, which may not need it.
  [[nodiscard]] fs::path locate(const std::string& quoted, const fs::path& from) const {
    if (quoted.size() < 3 || (quoted[0] != '"' && quoted[0] != '<')) return {};
    auto folders = folders_;
    folders.insert(quoted[0] == '"' ? folders.begin() : folders.end(), from.parent_path());
    for (const auto& folder : folders) {
      auto path = folder / quoted.substr(1, quoted.size() - 2);
      if (std::error_code absent; fs::is_regular_file(path, absent)) return path;
    }
    return {};
  }

  const std::vector<fs::path>& folders_;
  std::set<fs::path> open_;
};

}  // namespace

ProgramText read_program(const std::vector<SourceText>& texts,
                         const std::vector<fs::path>& folders) {
  Includer includer(folders);
  for (const auto& [path, content] : texts) includer.insert(path, content);
  return std::move(includer.program);
}

ProgramText read_program(const std::vector<fs::path>& files, const std::vector<fs::path>& folders) {
  Includer includer(folders);
  for (const auto& file : files) includer.insert(file);
  return std::move(includer.program);
}

std::string with_words_replaced(
    std::string_view text,
    const std::function<std::string(const std::string&, std::size_t)>& with) {
  std::string changed;
  for (std::size_t at = 0; at < text.size();) {
    auto end = at;
    while (end < text.size() && is_word_character(text[end])) ++end;
    if (end > at) changed += with(std::string(text.substr(at, end - at)), at);
    const auto next = std::max({end, end_of_token(text, at), at + 1});
    changed += text.substr(end, next - end);
    at = next;
  }
  return changed;
}

std::set<std::string> identifiers_in(std::string_view text) {
  std::set<std::string> words;
  with_words_replaced(
      text, [&](const std::string& word, std::size_t /*at*/) { return *words.insert(word).first; });
  return words;
}

std::set<std::string> unconditional_definitions(const std::string& text) {
  std::set<std::string> names;
  int depth = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const auto [name, rest] = directive_in(line);
    if (name.starts_with("if")) ++depth;
    if (name == "endif") --depth;
    if (name == "define" && depth == 0) names.insert(leading_word(rest));
  }
  return names;
}

std::set<std::string> unroll_factors(const std::string& text) {
  std::set<std::string> words;
  for (const auto& line : lines_of(text)) {
    const auto [name, rest] = directive_in(line);
    if (name == "pragma" && rest.starts_with("unroll")) words.merge(identifiers_in(rest));
  }
  return words;
}

std::vector<std::string> zero_unroll_factors(const NamedValues& set) {
  std::vector<std::string> names;
  for (const auto& [name, value] : set) {
    if (name.find("loop_unroll_factor") != std::string::npos && to_text(value) == "0")
      names.push_back(name);
  }
  return names;
}

std::string without_unrolling_by_zero(const std::string& text, const NamedValues& set) {
  const auto factors = zero_unroll_factors(set);
  if (factors.empty()) return text;
  auto lines = lines_of(text);
  for (auto& line : lines) {
    const auto [name, rest] = directive_in(line);
    const auto is_named = [words = identifiers_in(rest)](const std::string& factor) {
      return words.contains(factor);
    };
    if (name == "pragma" && rest.starts_with("unroll") && std::ranges::any_of(factors, is_named))
      line.clear();
  }
  return join(lines, "\n");
}

std::string token_text(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "1" : "0";
  const auto text = to_text(value);
  const bool lacks_point =
      std::holds_alternative<double>(value) && text.find_first_of(".e") == std::string::npos;
  return lacks_point ? text + ".0" : text;
}

std::string definition_lines(const NamedValues& definitions) {
  std::string lines;
  for (const auto& [name, value] : definitions)
    lines += fmt::format("#define {} {}\n", name, token_text(value));
  return lines;
}

bool stays_on_its_line(const std::string& value) {
  const auto is_control = [](unsigned char c) { return std::iscntrl(c) != 0; };
  return std::ranges::none_of(value, is_control) && !trimmed(value).ends_with('\\') &&
         !trimmed(value).ends_with("?\?/") && value.find("/*") == std::string::npos;
}

}  // namespace tuner::kernels::spec
