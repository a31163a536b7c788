#include "tools/cli/print/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tools/app/findings.hpp"
#include "tools/cli/print/table.hpp"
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

}  // namespace

void ProgressDisplay::show(const std::string& news) {
  const auto line = names_problem_ ? fmt::format("{} {}: {}", problem_.kernel,
                                                 problem_.precision == Precision::unstated
                                                     ? describe_shape(problem_.arguments)
                                                     : std::to_string(number(problem_.precision)),
                                                 news)
                                   : news;
  line_is_open_ = is_terminal();
  write(line_is_open_ ? erase_line + fitted(line) : line + "\n");
}

void ProgressDisplay::clear() {
  if (line_is_open_) write(erase_line);
  line_is_open_ = false;
}

void ProgressDisplay::stage(const std::string& name) { show(name + " ..."); }

void ProgressDisplay::note(const std::string& text) {
  clear();
  write(text + "\n");
}

void ProgressDisplay::progress(const Progress& progress) {
  const double plain_s =
      progress.best_ms != shown_best_ms_ ? plain_news_interval_s : plain_interval_s;
  if (progress.elapsed_s - shown_at_s_ < (line_is_open_ ? terminal_interval_s : plain_s)) return;
  shown_at_s_ = progress.elapsed_s;
  shown_best_ms_ = progress.best_ms;

  auto line = fmt::format("{}, {} failed, ", counted(progress.trials, "trial"), progress.failed);
  line += std::isinf(deadline_s_)
              ? fmt::format("{:.0f} s so far", progress.elapsed_s)
              : fmt::format("{:.0f} s left", std::max(0.0, deadline_s_ - progress.elapsed_s));
  if (progress.best_ms) {
    line += ", best " + format_ms(*progress.best_ms);
    if (const auto rate = rates(problem_, *progress.best_ms).text(); !rate.empty())
      line += " (" + rate + ")";
  }
  show(line);
}

}  // namespace tuner::cli
