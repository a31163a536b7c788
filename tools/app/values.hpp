// Values as users type them. Each function throws an InputError that gives the valid range.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace tuner::app {

using Text = std::optional<std::string>;

inline constexpr std::int64_t largest_count = std::numeric_limits<int>::max();

std::int64_t parse_integer(const std::string& flag, const std::string& text, std::int64_t least,
                           std::int64_t most = largest_count);

// "90", "90s", "1.5m" or "2h", in seconds.
double parse_duration(const std::string& flag, const std::string& text);

// "a,b" or "a b", in lower case. Never empty: a list of nothing gives one empty item.
std::vector<std::string> split_list(const std::string& text);

// "transa" of "Trans_A".
std::string letters_and_digits(const std::string& text);

// Without the first of these that it begins with.
std::string without_prefix(const std::string& word,
                           std::initializer_list<std::string_view> prefixes);

// As it must be typed in a shell.
std::string shell_quoted(const std::string& word);

}  // namespace tuner::app
