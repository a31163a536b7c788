#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace tuner {

using Value = std::variant<bool, std::int64_t, double, std::string>;

// Ordered by name, so that equal sets have equal text wherever they are stored or compared.
using NamedValues = std::map<std::string, Value, std::less<>>;

// One value for each of a kernel's parameters.
using Configuration = NamedValues;

// The arguments of one call: sizes, layout, offsets. Only the workload knows their meaning.
using Shape = NamedValues;

std::string to_text(const Value& value);

// "A=1 B=2".
std::string to_text(const NamedValues& values);

// Reads "A=1 B=2"; commas and semicolons separate too. Throws InputError.
NamedValues parse_assignments(std::string_view text);

// Throws InputError if the name is missing or holds no integer.
std::int64_t integer(const NamedValues& values, std::string_view name);

template <typename T>
T value_or(const NamedValues& values, std::string_view name, const T& fallback) {
  const auto found = values.find(name);
  const auto* value = found == values.end() ? nullptr : std::get_if<T>(&found->second);
  return value == nullptr ? fallback : *value;
}

// How far two sizes are apart, in factors of two. Empty unless both are numbers above 0.
std::optional<double> doublings(const Value& a, const Value& b);

// `changes`, completed by `base`.
NamedValues overlay(const NamedValues& base, NamedValues changes);

}  // namespace tuner
