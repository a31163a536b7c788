#pragma once

#include <optional>
#include <string>

#include "tuner/core/problem.hpp"

namespace tuner {

struct Progress {
  int trials = 0;
  int failed = 0;
  double elapsed_s = 0;
  std::optional<double> best_ms;
};

// Hears how a job is going.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void turn_to(const Problem& /*problem*/) {}  // that the next calls are about
  virtual void set_deadline(double /*deadline_s*/) {}
  virtual void stage(const std::string& /*name*/) {}
  virtual void progress(const Progress& /*progress*/) {}  // many times a second
};

}  // namespace tuner
