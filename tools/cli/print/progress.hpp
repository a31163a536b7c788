// What goes to standard error: the log, and progress. On a terminal, progress is a line that
// rewrites itself; elsewhere it is part of the log.
#pragma once

#include <limits>
#include <optional>
#include <string>

#include "tuner/core/log.hpp"
#include "tuner/job/observer.hpp"

namespace tuner::cli {

// The log's callback. It makes way by erasing the progress line.
void print_log_line(log::Level level, const std::string& text, bool with_time);

class ProgressDisplay final : public Observer {
 public:
  enum class Style { by_terminal, lines };

  explicit ProgressDisplay(bool names_problem = false, Style style = Style::by_terminal);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() override;

  void set_deadline(double deadline_s) override { deadline_s_ = deadline_s; }
  void turn_to(const Problem& problem) override { problem_ = problem; }
  void stage(const std::string& name) override;
  void progress(const Progress& progress) override;

 private:
  void show(const std::string& news) const;

  bool rewrites_line_;
  bool names_problem_;
  Problem problem_;
  double deadline_s_ = std::numeric_limits<double>::infinity();
  double shown_at_s_ = 0;
  std::optional<double> shown_best_ms_;
};

// Makes way for other output.
void erase_progress_line();

}  // namespace tuner::cli
