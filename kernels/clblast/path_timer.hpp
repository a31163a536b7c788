// Times whole Gemm calls on the direct and the indirect path, in turns, on the host's clock.
#pragma once

#include "kernels/kernel.hpp"
#include "tuner/measure/race.hpp"

namespace tuner::kernels::clblast {

class PathTimer {
 public:
  PathTimer(const KernelContext& with, Configuration configuration)
      : with_(with), configuration_(std::move(configuration)) {}

  [[nodiscard]] double time_left_s() const { return with_.deadline_s - with_.job.runner.now(); }

  // Takes up to `share` of the time that is left, but `min_rounds` in any case. A wrong result on
  // the indirect path is recorded against the configuration, and throws JobError.
  PathTiming time(const Shape& shape, double share, int min_rounds,
                  double limit_s = longest_call_s);

  // At the last shape.
  [[nodiscard]] bool indirect_won() const;

  // As far as the time goes; but the first is the likeliest to lose, and may overrun it.
  std::vector<PathTiming> time_examples(const std::vector<Shape>& shapes);

 private:
  static constexpr double longest_call_s = 120;

  const KernelContext& with_;
  Configuration configuration_;
  std::vector<Entrant> last_;
};

}  // namespace tuner::kernels::clblast
