// The size at which Gemm switches from the direct to the indirect kernel. Both paths are timed on a
// ladder of square sizes, with the winners of all kernels that they launch.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "kernels/clblast/gemm_checks.hpp"
#include "kernels/clblast/gemm_threshold.hpp"
#include "kernels/clblast/path_timer.hpp"
#include "tuner/core/error.hpp"

namespace tuner::kernels::clblast {
namespace {

using Size = std::int64_t;

constexpr Size step = 64;

// A path that leads by this much at this many sizes in a row has won all larger ones.
constexpr double plain_lead = 1.3;
constexpr std::ptrdiff_t sizes_in_a_row = 4;

// The current threshold stays unless another gains this much, over all sizes.
constexpr double worthwhile = 1.01;

// Of the time at hand. The rest is for the checks, and for the other shapes that move.
constexpr double ladder_share = 0.65;

// The stock tuner's call.
Shape square(Size side) {
  return overlay(parse_assignments("layout=row trans_a=N trans_b=N"),
                 {{"m", side}, {"n", side}, {"k", side}});
}

Size side_of(const PathTiming& rung) { return integer(rung.shape, "m"); }

bool is_decided(const std::vector<PathTiming>& ladder) {
  return std::ssize(ladder) >= sizes_in_a_row &&
         std::all_of(ladder.end() - sizes_in_a_row, ladder.end(), [](const PathTiming& rung) {
           return *rung.direct_ms > plain_lead * *rung.indirect_ms;
         });
}

// The geometric mean of the ladder's calls under this threshold.
Standing standing(const std::vector<PathTiming>& ladder, Size threshold) {
  double sum = 0;
  for (const auto& rung : ladder)
    sum += std::log(side_of(rung) < threshold ? *rung.direct_ms : *rung.indirect_ms);
  const double mean_ms = std::exp(sum / static_cast<double>(ladder.size()));
  return {.configuration = {{threshold_parameter, threshold}},
          .clock = Clock::host,
          .time_ms = mean_ms,
          .samples = {{.host_ms = mean_ms}}};
}

TuningResult choose(const std::vector<PathTiming>& ladder, Size current) {
  auto baseline = standing(ladder, current);
  baseline.is_baseline = true;
  // Above the ladder nothing is known, so the threshold falls no further than the current one.
  auto best = standing(ladder, std::max(current, side_of(ladder.back()) + step));
  for (const auto& rung : ladder) {
    if (auto rival = standing(ladder, side_of(rung)); rival.time_ms < best.time_ms) best = rival;
  }
  return {.best = worthwhile * best.time_ms < baseline.time_ms ? best : baseline,
          .baseline = baseline};
}

class GemmRoutine final : public LibraryKernel {
 public:
  GemmRoutine()
      : LibraryKernel(
            {.info = {.name = "gemm_routine",
                      .summary = "The size at which Gemm leaves the direct path; -m ends the sweep",
                      .table = threshold_table,
                      .stock_program = "routine_xgemm",
                      .default_arguments = parse_assignments("from=64 to=2048 step=64"),
                      .method = Method::sweep,
                      .weight = 2,
                      .prerequisites = {"xgemm", "xgemm_direct", "copy", "pad", "transpose",
                                        "padtranspose"}},
             .call = "routine=gemm m=130 n=130 k=130 layout=row",
             .volume =
                 [](const Sizes& size) { return Volume{std::vector(3, size["to"] * size["to"])}; },
             .shapes = awkward_gemm_shapes("path=indirect")}) {}

  // A size of the user's ends the ladder.
  [[nodiscard]] Shape arguments(const Shape& sizes) const override {
    auto all = info().default_arguments;
    Size largest = 0;
    for (const char* name : {"m", "n", "k"})
      largest = std::max(largest, value_or<Size>(sizes, name, 0));
    if (largest > 0) all["to"] = (largest + step - 1) / step * step + step;
    return all;
  }

  // The winners are checked together in the program that the ladder has built, and the threshold
  // itself in a reduced one.
  [[nodiscard]] Plan plan(const Problem& problem, const Device& device,
                          const Configuration& current) const override {
    auto planned = LibraryKernel::plan(problem, device, current);
    planned.checks.front().shapes.pop_back();
    planned.checks.push_back({.program = "threshold", .shapes = {{}}});
    return planned;
  }

  // Only the indirect path has the fault.
  [[nodiscard]] std::vector<std::string> restriction(const Configuration& defaults) const override {
    return {fmt::format("{} >= {}", threshold_parameter, integer(defaults, threshold_parameter))};
  }

  [[nodiscard]] Outcome sweep(const KernelContext& with, std::optional<int> steps) const override {
    const auto& current = with.installation.current;
    const Size before = integer(current, threshold_parameter);
    PathTimer timer(with, current);
    Threshold threshold{.parameter = threshold_parameter, .before = before, .winner_is_used = true};
    const auto stop_reason = climb(with, timer, steps, threshold.ladder);

    auto result = choose(threshold.ladder, before);
    result.stop_reason = stop_reason;
    result.search_ended_s = with.job.runner.now();
    result.tally.evaluated = result.tally.statuses[Status::ok] =
        static_cast<int>(threshold.ladder.size());
    with.job.store.add_final(result.best.is_baseline ? std::vector{result.best}
                                                     : std::vector{result.best, *result.baseline});

    with.job.observer.stage("verifying");
    const auto checks = plan(with.problem, with.device, current).checks;
    const auto verdict =
        verify(with.job.runner, {with.problem, current}, {result.best.configuration, checks});
    with.job.store.add_trial(Purpose::verification, verdict, with.job.runner.now());
    if (is_failure(verdict.status))
      throw JobError("Gemm fails with the tuned kernels together: " + verdict.cause);

    threshold.after = integer(result.best.configuration, threshold_parameter);
    if (threshold.after < before) {
      threshold.moved_shapes =
          timer.time_examples(shapes_that_move(before, threshold.after, with.problem.precision));
    }
    return {result, threshold};
  }

 private:
  static StopReason climb(const KernelContext& with, PathTimer& timer, std::optional<int> steps,
                          std::vector<PathTiming>& ladder) {
    with.job.observer.stage("timing both paths");
    const double kept_s = (1 - ladder_share) * timer.time_left_s();
    const Size end = integer(with.problem.arguments, "to");
    for (Size side = step; side < end; side += step) {
      if (is_decided(ladder)) return StopReason::converged;
      if (std::ssize(ladder) == steps) return StopReason::evaluations;
      if (!ladder.empty() && timer.time_left_s() < kept_s) return StopReason::budget;
      const double share = ladder_share * step / static_cast<double>(end - side) / 2;
      ladder.push_back(timer.time(square(side), share, RaceRules{}.min_rounds));
      if (!ladder.back().failure.empty()) {
        throw JobError("Gemm fails at " + describe_shape(ladder.back().shape) + ": " +
                       ladder.back().failure);
      }
    }
    return StopReason::exhausted;
  }
};

const Kernel& gemm_routine() {
  static const GemmRoutine kernel;
  return kernel;
}

const RegisteredKernel registered_gemm_routine(150, gemm_routine);

}  // namespace
}  // namespace tuner::kernels::clblast
