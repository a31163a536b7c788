// What a job minimises. A problem names it in an argument, so it is part of the key of its results.
#pragma once

#include <string>

#include "tuner/core/problem.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner {

inline constexpr const char* objective_argument = "minimize";

class Objective {
 public:
  Objective() = default;  // the time
  explicit Objective(const Problem& problem)
      : expression_(value_or<std::string>(problem.arguments, objective_argument, "")) {}

  // The expression may name the measurement's metrics, and `time`, in milliseconds. Throws
  // InputError for any other name, or unless the cost is above 0.
  [[nodiscard]] double cost(const Measurement& measurement, Clock clock = Clock::device) const;

  [[nodiscard]] bool is_time() const { return expression_.empty(); }

 private:
  std::string expression_;
};

}  // namespace tuner
