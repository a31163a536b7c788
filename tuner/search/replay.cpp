#include "tuner/search/replay.hpp"

#include <algorithm>

#include "tuner/core/error.hpp"

namespace tuner {

Replay::Replay(const MeasuredSpace& recording) : space_(recording.configurations) {
  for (std::size_t i = 0; i < recording.configurations.size(); ++i) {
    const auto& cost = recording.costs[i];
    const bool is_new =
        costs_.emplace(space_.find(recording.configurations[i]).value(), cost).second;
    if (is_new && cost && (optimum_ == 0 || *cost < optimum_)) optimum_ = *cost;
  }
  if (optimum_ == 0) throw InputError("every configuration in it failed, so it has no optimum");
}

ReplayRun Replay::run(const StrategyEntry& strategy, std::size_t evaluations,
                      std::uint64_t seed) const {
  const auto search = strategy.make({space_, seed});
  ReplayRun run{.seed = seed};
  double fraction = 0;
  while (run.visited.size() < evaluations) {
    auto point = search->ask();
    if (!point) break;
    const auto& cost = costs_.at(*point);
    search->tell(*point, {cost});
    if (cost) fraction = std::max(fraction, optimum_ / *cost);
    run.visited.push_back(std::move(*point));
    run.fractions.push_back(fraction);
    if (!run.converged_at && search->has_converged()) run.converged_at = run.visited.size();
  }
  return run;
}

}  // namespace tuner
