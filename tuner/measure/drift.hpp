// Follows a device whose speed changes during a search (heat, a neighbour's load), from repeated
// timings of one and the same configuration.
#pragma once

#include <cstddef>
#include <vector>

namespace tuner {

class Drift {
 public:
  explicit Drift(double first_reading_ms) : first_ms_(first_reading_ms) {}

  // Begins a new epoch.
  void add_reading(double time_ms) {
    const double slowdown = time_ms / first_ms_;
    const double before = slowdowns_.back();
    const bool changed = slowdown > before * noise || slowdown < before / noise;
    slowdowns_.push_back(changed ? slowdown : before);
  }

  [[nodiscard]] std::size_t epoch() const { return slowdowns_.size() - 1; }

  // The speed changed at an unknown moment within an epoch, so its two ends bound the slowdown
  // of a trial in it.
  [[nodiscard]] double at_start(std::size_t epoch) const { return slowdowns_[epoch]; }
  [[nodiscard]] double at_end(std::size_t epoch) const {
    return epoch + 1 < slowdowns_.size() ? slowdowns_[epoch + 1] : slowdowns_.back();
  }

 private:
  // Correcting for smaller changes would add more error than it removes.
  static constexpr double noise = 1.15;

  double first_ms_;
  std::vector<double> slowdowns_{1};
};

}  // namespace tuner
