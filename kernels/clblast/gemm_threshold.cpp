#include "kernels/clblast/gemm_threshold.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/clblast/executor.hpp"
#include "kernels/clblast/path_timer.hpp"
#include "kernels/clblast/routines/gemm_call.hpp"

namespace tuner::kernels::clblast {
namespace {

using Size = std::int64_t;

// An example's largest matrix stays under this, so that making and checking it takes a moment.
constexpr Size largest_example_bytes = 20'000'000;

Size multiplications(const Shape& size) {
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

}  // namespace

Size threshold_for(const Shape& size) { return whole_root(multiplications(size), 3); }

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

Threshold settle_gemm_threshold(const KernelContext& with, const Configuration& winner) {
  const Size before = integer(with.installation.facts, threshold_parameter);
  const Size needed = threshold_for(with.problem.arguments);

  // Where the size is already past the threshold, the timing only informs.
  constexpr double share = 0.3;
  with.job.observer.stage("timing whole calls");
  PathTimer timer(with, winner);
  const auto tuned = tuned_call(with.problem, winner);
  Threshold threshold{.parameter = threshold_parameter, .before = before, .after = before};
  threshold.tuned_size =
      needed < before ? timer.time(tuned, share, RaceRules{}.min_rounds) : timer.time(tuned, 0, 1);
  threshold.winner_is_used = needed >= before || timer.indirect_won();
  if (needed >= before || !threshold.winner_is_used) return threshold;

  threshold.after = needed;
  auto shapes = shapes_that_move(before, needed, with.problem.precision);
  shapes.insert(
      shapes.begin() + std::min<std::ptrdiff_t>(1, std::ssize(shapes)),
      overlay(with.problem.arguments, {{"layout", "col"}, {"trans_a", "N"}, {"trans_b", "N"}}));
  threshold.moved_shapes = timer.time_examples(shapes);
  return threshold;
}

}  // namespace tuner::kernels::clblast
