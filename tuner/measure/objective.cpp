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
    if (text.find_first_of("'\"") != std::string::npos) throw InputError("it has a quote");
    if (Expression(text, metrics, {}).variables().empty()) throw InputError("it names no metric");
    const NamedValues least{{"time", 1.0},           {energy_metric, 1.0}, {scratch_metric, 0.0},
                            {registers_metric, 1.0}, {spills_metric, 0.0}, {shared_metric, 0.0}};
    if (!(as_real(Expression(text, {}, least).evaluate({})) > 0))
      throw InputError(
          "it must stay above 0, so write 'time * (1 + scratch_bytes)', not 'scratch_bytes'");
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("the objective '{}' cannot be used: {}. The metrics are {}.",
                                 typed, error.what(), join(metrics)));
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
    throw InputError(fmt::format("the objective {} cannot be worked out for {}: {}", expression_,
                                 to_text(metrics), error.what()));
  }
}

double Objective::estimate(Measurement measurement) const {
  constexpr double usual_watts = 200;
  if (is_metered())
    measurement.metrics[energy_metric] = usual_watts * median_ms(measurement.samples) / 1000;
  return cost(measurement);
}

}  // namespace tuner
