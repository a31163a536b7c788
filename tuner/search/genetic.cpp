// A steady-state genetic algorithm: each candidate is a child of two of the fastest so far. Having
// no generations, it never waits for a slow trial.
#include <algorithm>
#include <map>

#include "tuner/search/strategy.hpp"
#include "tuner/search/untried.hpp"

namespace tuner {
namespace {

constexpr std::size_t population_size = 12;
constexpr double mutation_rate = 0.3;

class Genetic final : public Strategy {
 public:
  explicit Genetic(const StrategySetup& setup)
      : space_(setup.space), starts_(setup.starts), untried_(setup), random_(setup.seed) {}

  std::optional<Point> ask() override {
    if (auto start = untried_.take_first(starts_)) return start;
    if (population_.size() < population_size) return untried_.take_random(random_);

    const auto& mother = tournament();
    const auto& father = tournament();
    Point mixed = mother;
    for (std::size_t p = 0; p < mixed.size(); ++p) {
      if (random_.below(2) == 0) mixed[p] = father[p];
    }
    auto child = space_.repair(mixed, std::nullopt).value_or(mother);
    if (random_.uniform() >= mutation_rate && untried_.take(child)) return child;
    return untried_.take_near(child, random_);
  }

  void tell(const Point& point, const Observation& observation) override {
    untried_.take(point);
    if (observation.time) population_.emplace(*observation.time, point);
    if (population_.size() > population_size) population_.erase(std::prev(population_.end()));
  }

 private:
  // The faster of two.
  const Point& tournament() {
    const auto first = random_.below(population_.size());
    const auto rank = std::min(first, random_.below(population_.size()));
    return std::next(population_.begin(), static_cast<std::ptrdiff_t>(rank))->second;
  }

  const Space& space_;
  std::vector<Point> starts_;
  Untried untried_;
  Random random_;
  std::multimap<double, Point> population_;  // by time
};

const RegisteredStrategy<Genetic> registered_genetic(30, "genetic");

}  // namespace
}  // namespace tuner
