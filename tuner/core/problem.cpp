#include "tuner/core/problem.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner {

char letter(Precision precision) {
  return "hsdcz"[std::ranges::find(all_precisions, precision) - all_precisions.begin()];
}

Precision parse_precision(std::string_view text) {
  for (const auto precision : all_precisions) {
    if (lower_case(text) == std::string{letter(precision)} ||
        text == std::to_string(number(precision)))
      return precision;
  }
  throw InputError(fmt::format(
      "unknown precision '{}'; choose 16, 32, 64, 3232 or 6464 (or h, s, d, c, z)", text));
}

Shape criterion_of(const Problem& problem) {
  Shape criterion;
  for (const char* name : {objective_argument, cold_cache_argument}) {
    if (const auto found = problem.arguments.find(name); found != problem.arguments.end())
      criterion.insert(*found);
  }
  return criterion;
}

Problem with_criterion(Problem problem, const Shape& criterion) {
  for (const auto& [name, value] : criterion_of(problem)) problem.arguments.erase(name);
  problem.arguments.insert(criterion.begin(), criterion.end());
  return problem;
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
  const auto version = rest.extract("source");
  return trimmed(trimmed(text + to_text(rest)) +
                 (version ? " source=" + to_text(version.mapped()) : ""));
}

}  // namespace tuner
