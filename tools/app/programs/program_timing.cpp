#include "tools/app/programs/program_timing.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "tools/app/programs/launch.hpp"
#include "tuner/core/clock.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

// A tuned run that takes this many times as long as an untuned one hangs.
constexpr double hang_factor = 10;
constexpr double compiling_s = 120;

struct TimedRuns {
  void add(const Context& context, const Words& program, double limit_s) {
    const double began_s = uptime_s();
    const auto result = Subprocess(program).wait(limit_s, context.stop);
    times_s.push_back(uptime_s() - began_s);
    outputs.insert(fingerprint(result.out));
    if (!result.failure.empty()) failure = result.failure;
  }

  std::vector<double> times_s;
  std::set<std::string> outputs;
  std::string failure;
};

}  // namespace

// The first run in each way fills the driver's cache, and is not timed.
std::optional<ProgramTiming> time_program(const Context& context, const Words& program, int runs) {
  context.observer->stage("timing the whole program");
  TimedRuns untuned;
  TimedRuns tuned;
  for (int round = 0; round <= runs && tuned.failure.empty(); ++round) {
    untuned.add(context, program, HUGE_VAL);
    if (!untuned.failure.empty()) {
      log::info(
          "Note: the program cannot be timed, since it fails when it is started again without "
          "input: {}.",
          untuned.failure);
      return std::nullopt;
    }
    const EnvironmentScope scope;
    arrange_tuned_run(context, Kernels::native_where_faster, false);
    tuned.add(context, program, compiling_s + hang_factor * untuned.times_s.front());
  }
  if (!tuned.failure.empty()) return ProgramTiming{.differs_when_tuned = true};
  for (auto* each : {&untuned, &tuned}) each->times_s.erase(each->times_s.begin());
  const auto [least, most] = std::ranges::minmax(untuned.times_s);
  return ProgramTiming{
      .runs = runs,
      .untuned_s = median(untuned.times_s),
      .tuned_s = median(tuned.times_s),
      .is_clear = runs > 1 && (std::ranges::max(tuned.times_s) < least ||
                               std::ranges::min(tuned.times_s) > most),
      .differs_when_tuned = untuned.outputs.size() == 1 && tuned.outputs != untuned.outputs};
}

}  // namespace tuner::app
