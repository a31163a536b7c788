// Simulated annealing: walks to a neighbour if it is faster, and if it is slower with a probability
// that falls over time. A strategy does not know its budget, so the walk cools in cycles, each of
// which begins at the best point so far.
#include <cmath>

#include "tuner/search/strategy.hpp"
#include "tuner/search/untried.hpp"

namespace tuner {
namespace {

// At temperature t, a step that is slower by the factor e^t is taken one time in e.
constexpr double hottest = 0.15;
constexpr double coldest = 0.01;
constexpr double cooling = 0.96;

constexpr int scouting_trials = 6;

struct Place {
  Point point;
  double time = 0;
};

class Annealing final : public Strategy {
 public:
  explicit Annealing(const StrategySetup& setup)
      : starts_(setup.starts), untried_(setup), random_(setup.seed) {}

  std::optional<Point> ask() override {
    if (auto start = untried_.take_first(starts_)) return start;
    if (!here_ || (starts_.empty() && told_ < scouting_trials))
      return untried_.take_random(random_);
    return untried_.take_near(here_->point, random_);
  }

  void tell(const Point& point, const Observation& observation) override {
    const bool is_own = !untried_.take(point);
    ++told_;
    if (!observation.time) return;
    const Place place{point, *observation.time};
    if (!best_ || place.time < best_->time) best_ = place;
    temperature_ *= cooling;
    if (!here_ || !is_own || temperature_ < coldest) {
      here_ = best_;
      temperature_ = hottest;
    } else if (random_.uniform() < std::pow(here_->time / place.time, 1 / temperature_)) {
      here_ = place;
    }
  }

 private:
  std::vector<Point> starts_;
  Untried untried_;
  Random random_;
  std::optional<Place> here_;
  std::optional<Place> best_;
  double temperature_ = hottest;
  int told_ = 0;
};

const RegisteredStrategy<Annealing> registered_annealing(20, "annealing");

}  // namespace
}  // namespace tuner
