#include "tuner/core/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner {
namespace {

Value parse_value(const std::string& text) {
  if (const auto whole = parse_number<std::int64_t>(text)) return *whole;
  if (const auto real = parse_number<double>(text)) return *real;
  if (text == "true" || text == "false") return text == "true";
  return text;
}

}  // namespace

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_text(const NamedValues& values) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : values) assignments.push_back(name + "=" + to_text(value));
  return join(assignments, " ");
}

NamedValues parse_assignments(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == ';'; }, ' ');
  std::istringstream words(spaced);
  NamedValues values;
  for (std::string word; words >> word;) {
    if (word == "-D") continue;
    if (word.starts_with("-D")) word.erase(0, 2);  // as a compiler takes it
    const auto equals = word.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == word.size()) {
      throw InputError(fmt::format("'{}' is not of the form NAME=VALUE (without spaces)", word));
    }
    const auto name = word.substr(0, equals);
    if (!values.emplace(name, parse_value(word.substr(equals + 1))).second) {
      throw InputError(fmt::format("{} is given twice", name));
    }
  }
  return values;
}

std::int64_t integer(const NamedValues& values, std::string_view name) {
  const auto found = values.find(name);
  if (found == values.end()) throw InputError(fmt::format("{} is missing", name));
  if (const auto* whole = std::get_if<std::int64_t>(&found->second)) return *whole;
  throw InputError(fmt::format("{} must be an integer, not '{}'", name, to_text(found->second)));
}

std::optional<double> doublings(const Value& a, const Value& b) {
  const auto size = [](const Value& value) {
    const auto* whole = std::get_if<std::int64_t>(&value);
    return whole != nullptr ? static_cast<double>(*whole)
                            : parse_number<double>(to_text(value)).value_or(0);
  };
  if (size(a) > 0 && size(b) > 0) return std::abs(std::log2(size(a) / size(b)));
  return std::nullopt;
}

NamedValues overlay(const NamedValues& base, NamedValues changes) {
  changes.insert(base.begin(), base.end());
  return changes;
}

}  // namespace tuner
