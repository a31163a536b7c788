// Reading and writing the small pieces of text that messages and names are made of.
#pragma once

#include <charconv>
#include <cstdint>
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
std::string lower_case(std::string_view text);

// Without the white space and NULs at either end.
std::string trimmed(std::string_view text);

// "1.5 GB".
std::string format_bytes(double bytes);

// Sixteen hexadecimal digits that depend on the text alone, on every machine and in every release.
std::string fingerprint(std::string_view text);

}  // namespace tuner
