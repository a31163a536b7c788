#include "tools/app/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <sstream>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {

std::int64_t parse_integer(const std::string& flag, const std::string& text, std::int64_t least,
                           std::int64_t most) {
  const auto value = parse_number<std::int64_t>(trimmed(text));
  if (!value || *value < least || *value > most) {
    throw InputError(
        fmt::format("{} must be a whole number from {} to {}, not '{}'", flag, least, most, text));
  }
  return *value;
}

double parse_duration(const std::string& flag, const std::string& text) {
  static const std::map<std::string, double> units{{"", 1},   {"ms", 0.001}, {"s", 1},   {"sec", 1},
                                                   {"m", 60}, {"min", 60},   {"h", 3600}};
  const auto digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto amount = parse_number<double>(text.substr(0, digits));
  const auto unit = units.find(lower_case(trimmed(text.substr(digits))));
  if (!amount || *amount <= 0 || unit == units.end()) {
    throw InputError(fmt::format(
        "{} must be a time greater than 0, such as 60s, 5m or 1.5h, not '{}'", flag, text));
  }
  return *amount * unit->second;
}

std::vector<std::string> split_list(const std::string& text) {
  auto spaced = lower_case(text);
  std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == ';'; }, ' ');
  std::istringstream words(spaced);
  std::vector<std::string> items{std::istream_iterator<std::string>(words), {}};
  if (items.empty()) items.emplace_back();
  return items;
}

std::string letters_and_digits(const std::string& text) {
  auto letters = lower_case(text);
  std::erase_if(letters, [](unsigned char c) { return std::isalnum(c) == 0; });
  return letters;
}

std::string without_prefix(const std::string& word,
                           std::initializer_list<std::string_view> prefixes) {
  for (const auto prefix : prefixes) {
    if (word.starts_with(prefix)) return word.substr(prefix.size());
  }
  return word;
}

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-./=,+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

}  // namespace tuner::app
