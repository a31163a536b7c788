#include "tuner/problem.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "tuner/error.hpp"
#include "tuner/text.hpp"

namespace tuner {

Precision parse_precision(std::string_view text) {
  constexpr std::array<std::pair<Precision, std::string_view>, 5> letters{{{Precision::f16, "h"},
                                                                           {Precision::f32, "s"},
                                                                           {Precision::f64, "d"},
                                                                           {Precision::c32, "c"},
                                                                           {Precision::c64, "z"}}};
  for (const auto& [precision, letter] : letters) {
    if (lower_case(text) == letter || text == std::to_string(number(precision))) return precision;
  }
  throw InputError(fmt::format(
      "unknown precision '{}'; choose 16, 32, 64, 3232 or 6464 (or h, s, d, c, z)", text));
}

std::string to_text(const Problem& problem) {
  auto text = problem.kernel;
  if (problem.precision != Precision::unstated) {
    text += fmt::format(", precision {}", number(problem.precision));
  }
  return problem.arguments.empty() ? text : text + ", " + describe_shape(problem.arguments);
}

std::string describe_shape(const Shape& shape) {
  Shape rest = shape;
  std::string text;
  for (const char* name : {"m", "n", "k"}) {
    if (const auto size = rest.extract(name)) {
      text += fmt::format("{}={} ", name, to_text(size.mapped()));
    }
  }
  return trimmed(text + to_text(rest));
}

}  // namespace tuner
