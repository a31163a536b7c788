// Points at random, none twice. The choices depend on the seed alone.
#include "tuner/search/strategy.hpp"
#include "tuner/search/untried.hpp"

namespace tuner {
namespace {

class RandomSearch final : public Strategy {
 public:
  explicit RandomSearch(const StrategySetup& setup) : untried_(setup.space), random_(setup.seed) {}
  std::optional<Point> ask() override { return untried_.take_random(random_); }
  void tell(const Point& point, const Observation& /*observation*/) override {
    untried_.take(point);
  }

 private:
  Untried untried_;
  Random random_;
};

}  // namespace

std::unique_ptr<Strategy> make_random(const StrategySetup& setup) {
  return std::make_unique<RandomSearch>(setup);
}

}  // namespace tuner
