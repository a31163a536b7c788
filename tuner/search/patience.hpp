// Says when a search has gone so long without a gain that more is unlikely to bring one.
#pragma once

#include <algorithm>
#include <cstddef>

namespace tuner {

class Patience {
 public:
  // `parameters` counts those that have more than one value.
  explicit Patience(std::size_t parameters)
      : least_(std::max(fewest, per_parameter * parameters)) {}

  // Trials of earlier runs only set the mark, so that asking again always searches further.
  void add(double speed, bool is_new) {
    if (is_new) ++trials_;
    if (speed <= mark_ * worthwhile) return;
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

  std::size_t least_;
  std::size_t trials_ = 0;
  std::size_t last_gain_ = 0;
  double mark_ = 0;
};

}  // namespace tuner
