// Says when a search has gone so long without a gain that more is unlikely to bring one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace tuner {

class Patience {
 public:
  // `parameters` counts those that have more than one value.
  Patience(std::size_t parameters, double budget_s)
      : least_(std::max(fewest, per_parameter * parameters) * factor(budget_s)) {}

  // `speed` is the best so far, which falls if that set turns out wrong. Trials of earlier runs
  // only set the mark, so that asking again always searches further.
  void add(double speed, bool is_new) {
    if (is_new) ++trials_;
    if (speed >= mark_ && speed <= mark_ * worthwhile) return;
    mark_ = speed;
    last_gain_ = trials_;
  }

  // A search that found its last gain late gets as long again.
  [[nodiscard]] bool has_run_out() const {
    return mark_ > 0 && trials_ - last_gain_ >= std::max(least_, last_gain_);
  }

 private:
  static constexpr double worthwhile = 1.01;
  static constexpr std::size_t fewest = 100;
  static constexpr std::size_t per_parameter = 20;
  static constexpr double budget_per_factor_s = 60;
  static constexpr double largest_factor = 4;  // so that even a budget of hours can end early

  // Who gives a long budget would rather wait than be left at a local optimum.
  static std::size_t factor(double budget_s) {
    return static_cast<std::size_t>(
        std::clamp(std::round(budget_s / budget_per_factor_s), 1.0, largest_factor));
  }

  std::size_t least_;
  std::size_t trials_ = 0;
  std::size_t last_gain_ = 0;
  double mark_ = 0;
};

}  // namespace tuner
