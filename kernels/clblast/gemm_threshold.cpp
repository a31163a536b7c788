#include "kernels/clblast/gemm_threshold.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/clblast/gemm_call.hpp"
#include "kernels/clblast/gemm_workload.hpp"
#include "tuner/error.hpp"
#include "tuner/measure/race.hpp"

namespace tuner::kernels::clblast {
namespace {

using Size = std::int64_t;

// An example's largest matrix stays under this, so that making and checking it takes a moment.
constexpr Size largest_example_bytes = 20'000'000;

constexpr int most_rounds = 9;
constexpr double call_limit_s = 120;

Size volume(const Shape& size) {
  return integer(size, "m") * integer(size, "n") * integer(size, "k");
}

Size divide_up(Size a, Size b) { return (a + b - 1) / b; }

// The largest whole number whose square, or cube, is at most `value`.
Size whole_root(Size value, int degree) {
  const auto power = [&](Size base) { return base * base * (degree == 3 ? base : 1); };
  auto root = std::llround(std::pow(static_cast<double>(value), 1.0 / degree));
  while (power(root) > value) --root;
  return root;
}

// As most programs call Gemm.
Shape plain_call(Size m, Size n, Size k) {
  return {{"m", m}, {"n", n}, {"k", k}, {"layout", "col"}, {"trans_a", "N"}, {"trans_b", "N"}};
}

// Spells out the layout in which the winner was timed, so that the direct path gets the same call.
Shape tuned_call(const Problem& problem, const Configuration& winner) {
  const auto call = gemm_call(problem.arguments, winner);
  return overlay(problem.arguments, {{"layout", call.row_major ? "row" : "col"},
                                     {"trans_a", std::string(1, call.trans_a)},
                                     {"trans_b", std::string(1, call.trans_b)}});
}

class PathTimer {
 public:
  explicit PathTimer(const FollowUp& with) : with_(with) {}

  PathTiming time(const Shape& shape, const RaceRules& rules, double limit_s) {
    const Request indirect{.problem = with_.problem,
                           .configuration = with_.result.best.configuration,
                           .shapes = {shape},
                           .fidelity = Fidelity::whole_source,  // its verification has built that
                           .limits = {.run_s = limit_s}};
    Request direct = indirect;
    direct.shapes = {overlay(shape, {{"path", "direct"}})};
    direct.fidelity = Fidelity::reduced;
    direct.program = "direct";

    last_ = race(with_.runner, {direct, indirect}, rules).entrants;
    if (const auto& failure = last_[1].failure;
        failure && failure->status == Status::wrong_result) {
      with_.record.add_trial(Purpose::verification, *failure, with_.runner.now());
      throw JobError("the winner turned out wrong at another shape: " + failure->cause +
                     ". It is withdrawn; run the command again to name another");
    }
    const auto figure = [](const Entrant& entrant) {
      return entrant.failure ? std::nullopt
                             : std::optional(median_ms(entrant.samples, Clock::host));
    };
    const auto& failure = last_[1].failure ? last_[1].failure : last_[0].failure;
    return {shape, figure(last_[0]), figure(last_[1]), last_[1].scratch_bytes,
            failure ? failure->cause : ""};
  }

  [[nodiscard]] bool indirect_won() const {
    return !last_[1].failure && (last_[0].failure || beats(last_[1].rounds_ms, last_[0].rounds_ms));
  }

 private:
  const FollowUp& with_;
  std::vector<Entrant> last_;
};

}  // namespace

Size threshold_for(const Shape& size) { return whole_root(volume(size), 3); }

std::vector<Shape> shapes_that_move(Size before, Size after, Precision precision) {
  const Size least = after * after * after;
  const Size most_elements = largest_example_bytes / static_cast<Size>(element_bytes(precision));
  Size thin = 8;  // the thinnest side of a deep product whose matrices are small enough
  while (least / thin > most_elements && thin < after) thin *= 2;
  const Size broad = whole_root(divide_up(least, thin), 2) + 1;
  const Size middle = (after + before) / 2;

  std::vector<Shape> shapes{plain_call(thin, thin, divide_up(least, thin * thin)),
                            plain_call(after + 1, after + 1, after + 1),
                            plain_call(broad, broad, thin), plain_call(broad, thin, broad),
                            plain_call(middle, middle, middle)};
  std::erase_if(shapes, [&](const Shape& shape) { return threshold_for(shape) >= before; });
  return shapes;
}

Threshold settle_gemm_threshold(const FollowUp& with) {
  const Size before = integer(with.installation.facts, threshold_parameter);
  const Size needed = threshold_for(with.problem.arguments);
  const auto time_left_s = [&] { return with.deadline_s - with.runner.now(); };
  const auto rules = [&](double share, int min_rounds) {
    return RaceRules{.deadline_s = with.runner.now() + share * time_left_s(),
                     .min_rounds = min_rounds,
                     .max_rounds = most_rounds,
                     .clock = Clock::host};
  };

  // Where the size is already past the threshold, the timing only informs.
  PathTimer timer(with);
  const auto tuned = tuned_call(with.problem, with.result.best.configuration);
  Threshold threshold{.parameter = threshold_parameter, .before = before, .after = before};
  threshold.tuned_size = timer.time(
      tuned, needed < before ? rules(0.3, RaceRules{}.min_rounds) : rules(0, 1), call_limit_s);
  threshold.winner_is_used = needed >= before || timer.indirect_won();
  if (needed >= before || !threshold.winner_is_used) return threshold;

  threshold.after = needed;
  auto shapes = shapes_that_move(before, needed, with.problem.precision);
  shapes.insert(
      shapes.begin() + std::min<std::ptrdiff_t>(1, std::ssize(shapes)),
      overlay(with.problem.arguments, {{"layout", "col"}, {"trans_a", "N"}, {"trans_b", "N"}}));
  for (const auto& shape : shapes) {
    // The first is the likeliest to lose, so it is timed whatever the clock says.
    const bool has_time = time_left_s() > 0 || threshold.moved_shapes.empty();
    threshold.moved_shapes.push_back(
        has_time ? timer.time(shape, rules(0.1, 1), std::clamp(time_left_s(), 2.0, call_limit_s))
                 : PathTiming{shape});
  }
  return threshold;
}

}  // namespace tuner::kernels::clblast
