// Progress on standard error: a line that rewrites itself on a terminal, plain lines elsewhere.
#pragma once

#include <optional>
#include <string>

#include "tuner/observer.hpp"

namespace tuner::cli {

class ProgressDisplay final : public Observer {
 public:
  ProgressDisplay() = default;
  ProgressDisplay(double operations, std::optional<double> budget_s)
      : operations_(operations), budget_s_(budget_s) {}
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() override { clear(); }

  void stage(const std::string& name) override;
  void progress(const Progress& progress) override;
  void note(const std::string& text) override;

  // Makes way for other output.
  void clear();

 private:
  void show(const std::string& line);

  double operations_ = 0;
  std::optional<double> budget_s_;
  double shown_at_s_ = 0;
  std::optional<double> shown_best_ms_;
  bool line_is_open_ = false;
};

}  // namespace tuner::cli
