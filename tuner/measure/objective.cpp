#include "tuner/measure/objective.hpp"

#include "tuner/core/error.hpp"
#include "tuner/space/expression.hpp"

namespace tuner {

double Objective::cost(const Measurement& measurement, Clock clock) const {
  const double time_ms = median_ms(measurement.samples, clock);
  if (is_time()) return time_ms;
  const auto metrics = overlay(measurement.metrics, {{"time", time_ms}});
  const double cost = as_real(Expression(expression_, {}, metrics).evaluate({}));
  if (cost > 0) return cost;
  throw InputError("the objective " + expression_ + " is not above 0 with " + to_text(metrics));
}

}  // namespace tuner
