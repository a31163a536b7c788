#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "db/formats/tape.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {
namespace {

constexpr std::array kind_names{"null",     "a boolean", "a whole number", "a number",
                                "a string", "an array",  "an object"};

const char* name_of(Item::Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

void write_string(std::string& out, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(text, is_plain)) {
    out += dump(text);
    return;
  }
  out += '"';
  out += text;
  out += '"';
}

}  // namespace

Item Item::as(Kind wanted) const {
  if (kind() == wanted) return *this;
  throw InputError(fmt::format("{} must be {}, not {}", key().empty() ? "it" : key(),
                               name_of(wanted), is_number() ? dump() : name_of(kind())));
}

std::int64_t Item::integer() const {
  constexpr double largest_exact = 0x1p53;
  const double real = node().real;
  if (kind() == Kind::real && std::trunc(real) == real && std::abs(real) <= largest_exact)
    return static_cast<std::int64_t>(real);
  return as(Kind::integer).node().integer;
}

double Item::real() const {
  return kind() == Kind::integer ? static_cast<double>(node().integer) : as(Kind::real).node().real;
}

std::string_view Item::text() const { return {key().end(), as(Kind::string).node().text_size}; }

Value Item::value() const {
  if (kind() == Kind::integer) return node().integer;
  if (kind() == Kind::real) return node().real;
  if (kind() == Kind::boolean) return node().integer != 0;
  if (kind() == Kind::string) return std::string(text());
  throw InputError(
      fmt::format("a value is a number, a boolean or a string, not {}", name_of(kind())));
}

Json Item::json() const {
  if (kind() == Kind::null) return nullptr;
  if (kind() != Kind::array && kind() != Kind::object) return value();
  auto out = kind() == Kind::array ? Json::array() : Json::object();
  for (const auto part : *this)
    (out.is_array() ? out.emplace_back() : out[std::string(part.key())]) = part.json();
  return out;
}

std::string Item::dump() const {
  constexpr std::size_t usual_node = 12;
  std::string out;
  out.reserve(usual_node * (node().next - node_));
  write(out);
  return out;
}

void Item::write(std::string& out) const {
  if (kind() == Kind::string) return write_string(out, text());
  if (is_number()) {
    std::array<char, 32> digits{};
    // Stored sets are compared as text, so the digits must be the JSON library's.
    char* const last = kind() == Kind::real
                           ? nlohmann::detail::to_chars(digits.begin(), digits.end(), node().real)
                           : std::to_chars(digits.begin(), digits.end(), node().integer).ptr;
    out.append(digits.data(), static_cast<std::size_t>(last - digits.data()));
    return;
  }
  const bool is_object = kind() == Kind::object;
  bool is_in_order = is_object || kind() == Kind::array;
  for (auto part = begin(); is_object && part != end() && part.end() != end(); ++part)
    is_in_order = is_in_order && part.key() < part.end().key();
  if (!is_in_order) {
    out += tuner::dump(json());
    return;
  }
  out += is_object ? '{' : '[';
  for (const auto part : *this) {
    if (part != begin()) out += ',';
    if (is_object) {
      write_string(out, part.key());
      out += ':';
    }
    part.write(out);
  }
  out += is_object ? '}' : ']';
}

std::optional<Item> Item::find(std::string_view key) const {
  for (const auto member : members()) {
    if (member.key() == key) return member;
  }
  return std::nullopt;
}

Item Item::at(std::string_view key) const {
  if (const auto member = find(key)) return *member;
  throw InputError(fmt::format("it lacks {}", key));
}

Item Item::at(std::size_t place) const {
  std::size_t count = 0;
  for (const auto element : elements()) {
    if (count++ == place) return element;
  }
  throw InputError(fmt::format("{} is too short", key().empty() ? "an array" : key()));
}

}  // namespace tuner::db
