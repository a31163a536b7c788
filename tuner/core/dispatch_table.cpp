#include "tuner/core/dispatch_table.hpp"

#include <cmath>

namespace tuner {

std::optional<Speedups> DispatchTable::speedups(std::optional<int> set) const {
  Speedups all{.worst = HUGE_VAL};
  for (const auto& call : calls) {
    if (call.default_ms <= 0) return std::nullopt;
    const double speedup = call.default_ms / call.ms_under(set.value_or(call.set));
    all.mean *= std::pow(speedup, 1 / static_cast<double>(calls.size()));
    if (speedup >= all.worst) continue;
    all.worst = speedup;
    all.worst_shape = call.shape;
  }
  return calls.empty() ? std::nullopt : std::optional(all);
}

}  // namespace tuner
