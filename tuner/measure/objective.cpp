#include "tuner/measure/objective.hpp"

#include <fmt/core.h>

#include <regex>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"
#include "tuner/space/expression.hpp"

namespace tuner {

std::string objective_text(const std::string& typed) {
  const std::vector<std::string> metrics{"time",           energy_metric, scratch_metric,
                                         registers_metric, spills_metric, shared_metric};
  const auto text =
      std::regex_replace(lower_case(trimmed(typed)), std::regex(R"(\s*([-+*/%(),<>=])\s*)"), "$1");
  try {
    if (Expression(text, metrics, {}).variables().empty()) throw InputError("it names no metric");
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("the objective is an expression of {}: {}", join(metrics), error.what()));
  }
  return text == "time" ? "" : text;
}

double Objective::cost(const Measurement& measurement, Clock clock) const {
  const double time_ms = median_ms(measurement.samples, clock);
  if (is_time()) return time_ms;
  const auto metrics = overlay(measurement.metrics, {{"time", time_ms}});
  try {
    const double cost = as_real(Expression(expression_, {}, metrics).evaluate({}));
    if (!(cost > 0)) throw InputError("it is not above 0");
    return cost;
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("the objective {} has no use with {}: {}", expression_,
                                 to_text(metrics), error.what()));
  }
}

double Objective::estimate(Measurement measurement) const {
  constexpr double usual_watts = 200;
  measurement.metrics[energy_metric] = usual_watts * median_ms(measurement.samples) / 1000;
  return cost(measurement);
}

}  // namespace tuner
