#include "tools/cli/print/progress.hpp"

#include <fmt/chrono.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>

#include "tools/app/findings.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

constexpr double terminal_interval_s = 0.2;
constexpr double plain_interval_s = 10;
constexpr double plain_news_interval_s = 1;  // when there is a new best
constexpr const char* erase_line = "\r\033[K";

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// A line that wraps cannot be erased.
std::string fitted(const std::string& line) {
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  return window.ws_col > 0 ? line.substr(0, window.ws_col - 1U) : line;
}

// Progress that nobody can read any more is no reason to give up the job.
void write(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::atomic<bool> line_is_open = false;

}  // namespace

void erase_progress_line() {
  if (line_is_open.exchange(false)) write(erase_line);
}

void print_log_line(log::Level level, const std::string& text, bool with_time) {
  erase_progress_line();
  auto line = with_time ? fmt::format("{:%FT%TZ} ", fmt::gmtime(std::time(nullptr))) : "";
  if (level == log::Level::warning) line += "Warning: ";
  if (level == log::Level::error) line += "tuner: ";
  write(line + text + "\n");
}

ProgressDisplay::ProgressDisplay(bool names_problem, Style style)
    : rewrites_line_(style == Style::by_terminal && is_terminal() &&
                     log::is_enabled(log::Level::info)),
      names_problem_(names_problem) {}

ProgressDisplay::~ProgressDisplay() { erase_progress_line(); }

void ProgressDisplay::show(const std::string& news) const {
  const auto line = names_problem_ ? fmt::format("{} {}: {}", problem_.kernel,
                                                 problem_.precision == Precision::unstated
                                                     ? describe_shape(problem_.arguments)
                                                     : std::to_string(number(problem_.precision)),
                                                 news)
                                   : news;
  if (!rewrites_line_) return log::write(log::Level::info, line);
  line_is_open = true;
  write(erase_line + fitted(printable(line)));
}

void ProgressDisplay::stage(const std::string& name) { show(name + " ..."); }

void ProgressDisplay::progress(const Progress& progress) {
  const double plain_s =
      progress.best_ms != shown_best_ms_ ? plain_news_interval_s : plain_interval_s;
  if (progress.elapsed_s - shown_at_s_ < (rewrites_line_ ? terminal_interval_s : plain_s)) return;
  shown_at_s_ = progress.elapsed_s;
  shown_best_ms_ = progress.best_ms;

  auto line = fmt::format("{}, {} failed, ", counted(progress.trials, "trial"), progress.failed);
  line += std::isinf(deadline_s_)
              ? fmt::format("{:.0f} s so far", progress.elapsed_s)
              : fmt::format("{:.0f} s left", std::max(0.0, deadline_s_ - progress.elapsed_s));
  if (progress.best_ms) {
    line += ", best " + format_ms(*progress.best_ms);
    if (const auto rate = app::rates(problem_, *progress.best_ms).text(); !rate.empty())
      line += " (" + rate + ")";
  }
  show(line);
}

}  // namespace tuner::cli
