#pragma once

#include <optional>
#include <string>

namespace tuner {

struct Progress {
  int trials = 0;
  int failed = 0;
  double elapsed_s = 0;
  std::optional<double> best_ms;
};

// Hears how a job is going. The engine itself prints nothing.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void stage(const std::string& /*name*/) {}
  virtual void progress(const Progress& /*progress*/) {}  // many times a second
  virtual void note(const std::string& /*text*/) {}
};

}  // namespace tuner
