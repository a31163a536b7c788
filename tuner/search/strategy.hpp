// A strategy chooses candidates and hears how they did. It knows nothing of devices or clocks, so
// the same seed and the same answers in the same order give the same choices.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/registry.hpp"
#include "tuner/search/shard.hpp"

namespace tuner {

struct Observation {
  std::optional<double> time;  // empty if the candidate failed
  double cost = 1;             // of finding that out, in any one unit
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // Never a point that it has given or been told of; empty when the space has no other. Many may
  // be asked for before any is told.
  virtual std::optional<Point> ask() = 0;

  // Also for points that it did not give, such as those of earlier runs.
  virtual void tell(const Point& point, const Observation& observation) = 0;

  // More search is unlikely to pay.
  [[nodiscard]] virtual bool has_converged() const { return false; }
};

struct StrategySetup {
  const Space& space;
  std::uint64_t seed = 0;
  std::vector<Point> starts;  // the most promising first
  Shard shard;                // it gives no other points
  double budget_s = 0;        // a long one makes it slower to say that it has converged
};

struct StrategyEntry {
  std::string name;
  std::unique_ptr<Strategy> (*make)(const StrategySetup&);
};

template <typename Kind>
struct RegisteredStrategy : Registry<StrategyEntry> {
  RegisteredStrategy(int place, const char* name)
      : Registry(place, {name, [](const StrategySetup& setup) -> std::unique_ptr<Strategy> {
                           return std::make_unique<Kind>(setup);
                         }}) {}
};

// The first is the default.
const std::vector<StrategyEntry>& strategies();

// Throws InputError.
const StrategyEntry& find_strategy(const std::string& name);

}  // namespace tuner
