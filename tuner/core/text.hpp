// Reading and writing the small pieces of text that messages and names are made of.
#pragma once

#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tuner {

// Empty unless all of the text is the number.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::vector<std::string> lines_of(std::string_view text);  // at least one
std::string lower_case(std::string_view text);

// The letters to add, drop or replace.
std::size_t edit_distance(std::string_view a, std::string_view b);

// Without the white space and NULs at either end.
std::string trimmed(std::string_view text);

// Replaces each @NAME@ of the text. What it puts there is not looked at again.
std::string fill_in(std::string_view text, const std::map<std::string, std::string>& values);

// "1 trial", "2 trials".
std::string counted(std::int64_t count, std::string_view noun);

// "1.5 GB".
std::string format_bytes(double bytes);

// Depends on the text alone, on every machine and in every release.
std::uint64_t stable_hash(std::string_view text);

// That hash, as sixteen hexadecimal digits.
std::string fingerprint(std::string_view text);

// With four significant digits and its unit.
std::string format_ms(double milliseconds);

// With ? for the control characters, by which an imported name could drive the terminal.
std::string printable(std::string text);

}  // namespace tuner
