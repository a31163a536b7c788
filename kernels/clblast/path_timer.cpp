#include "kernels/clblast/path_timer.hpp"

#include <algorithm>

#include "kernels/clblast/build_modes.hpp"
#include "tuner/core/error.hpp"

namespace tuner::kernels::clblast {

PathTiming PathTimer::time(const Shape& shape, double share, int min_rounds, double limit_s) {
  constexpr int most_rounds = 9;
  auto& runner = with_.job.runner;
  const Request indirect{.problem = with_.problem,
                         .configuration = configuration_,
                         .shapes = {overlay(shape, {{"path", "indirect"}})},
                         .build_mode = whole_source,  // which its verification builds too
                         .limits = {.run_s = limit_s}};
  Request direct = indirect;
  direct.shapes = {overlay(shape, {{"path", "direct"}})};
  direct.build_mode = reduced;
  direct.program = "direct";

  last_ = race(runner, {direct, indirect},
               {.deadline_s = runner.now() + share * time_left_s(),
                .min_rounds = min_rounds,
                .max_rounds = most_rounds,
                .clock = Clock::host})
              .entrants;
  if (const auto& failure = last_[1].failure; failure && failure->status == Status::wrong_result) {
    with_.job.store.add_trial(Purpose::verification, *failure, runner.now());
    throw JobError("the tuned path turned out wrong at another shape: " + failure->cause +
                   ". Tune xgemm again to name another winner");
  }
  const auto figure = [](const Entrant& entrant) {
    return entrant.failure ? std::nullopt
                           : std::optional(median_ms(entrant.shapes[0].samples, Clock::host));
  };
  const auto& failure = last_[1].failure ? last_[1].failure : last_[0].failure;
  return {shape, figure(last_[0]), figure(last_[1]),
          value_or<std::int64_t>(last_[1].shapes[0].metrics, scratch_metric, 0),
          failure ? failure->cause : ""};
}

bool PathTimer::indirect_won() const {
  return !last_[1].failure &&
         (last_[0].failure || beats(last_[1].shapes[0].rounds, last_[0].shapes[0].rounds));
}

std::vector<PathTiming> PathTimer::time_examples(const std::vector<Shape>& shapes) {
  constexpr double share = 0.1;
  constexpr double least_limit_s = 2;
  std::vector<PathTiming> timings;
  for (const auto& shape : shapes) {
    timings.push_back({shape});
    if (time_left_s() <= 0 && timings.size() > 1) continue;
    try {
      timings.back() =
          time(shape, share, 1, std::clamp(time_left_s(), least_limit_s, longest_call_s));
    } catch (const BudgetError&) {  // NOLINT(bugprone-empty-catch): it shows as not timed
    }
  }
  return timings;
}

}  // namespace tuner::kernels::clblast
