// Progress on standard error: a line that rewrites itself on a terminal, plain lines elsewhere.
#pragma once

#include <limits>
#include <optional>
#include <string>

#include "tuner/core/problem.hpp"
#include "tuner/job/observer.hpp"

namespace tuner::cli {

class ProgressDisplay final : public Observer {
 public:
  explicit ProgressDisplay(bool names_problem = false) : names_problem_(names_problem) {}
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() override { clear(); }

  void set_deadline(double deadline_s) { deadline_s_ = deadline_s; }
  void turn_to(const Problem& problem) { problem_ = problem; }

  void stage(const std::string& name) override;
  void progress(const Progress& progress) override;
  void note(const std::string& text) override;

  // Makes way for other output.
  void clear();

 private:
  void show(const std::string& news);

  bool names_problem_;
  Problem problem_;
  double deadline_s_ = std::numeric_limits<double>::infinity();
  double shown_at_s_ = 0;
  std::optional<double> shown_best_ms_;
  bool line_is_open_ = false;
};

}  // namespace tuner::cli
