#include "tools/app/export/c_text.hpp"

#include <fmt/format.h>

namespace tuner::app {

std::string c_initializer(const tuner_condition& condition) {
  const auto& [packed, alignment, detail, least, most, padded_from, tile, padding] = condition;
  return fmt::format("{{{}, {}, {}, {{{}}}, {{{}}}, {}, {{{}}}, {}}}", packed, alignment, detail,
                     fmt::join(least, ", "), fmt::join(most, ", "), padded_from,
                     fmt::join(tile, ", "), padding);
}

std::string c_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain =
        c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';  // ? begins a trigraph
    literal +=
        is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

}  // namespace tuner::app
