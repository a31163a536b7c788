// What a job minimises. A problem names it in an argument, so it is part of the key of its results.
#pragma once

#include <string>

#include "tuner/core/problem.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner {

// In one spelling, and empty for the time. Throws InputError unless it is an expression of metrics.
std::string objective_text(const std::string& typed);

class Objective {
 public:
  Objective() = default;  // the time
  explicit Objective(const Problem& problem)
      : expression_(value_or<std::string>(problem.arguments, objective_argument, "")) {}

  // The expression may name the measurement's metrics, and `time`, in milliseconds. Throws
  // InputError for any other name, or unless the cost is above 0.
  [[nodiscard]] double cost(const Measurement& measurement, Clock clock = Clock::device) const;

  // For the search, which has no time to meter: as if all candidates drew the same power.
  [[nodiscard]] double estimate(Measurement measurement) const;

  [[nodiscard]] bool is_time() const { return expression_.empty(); }
  [[nodiscard]] bool is_metered() const { return names(energy_metric); }
  [[nodiscard]] bool needs_cuda() const {
    return names(registers_metric) || names(spills_metric) || names(shared_metric);
  }
  [[nodiscard]] const std::string& text() const { return expression_; }

 private:
  [[nodiscard]] bool names(const char* metric) const {
    return expression_.find(metric) != std::string::npos;
  }

  std::string expression_;
};

}  // namespace tuner
