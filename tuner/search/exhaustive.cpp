// Every point, in the space's order.
#include "tuner/search/strategy.hpp"
#include "tuner/search/untried.hpp"

namespace tuner {
namespace {

class Exhaustive final : public Strategy {
 public:
  explicit Exhaustive(const StrategySetup& setup) : untried_(setup) {}
  std::optional<Point> ask() override { return untried_.take_next(); }
  void tell(const Point& point, const Observation& /*observation*/) override {
    untried_.take(point);
  }

 private:
  Untried untried_;
};

const RegisteredStrategy<Exhaustive> registered_exhaustive(50, "exhaustive");

}  // namespace
}  // namespace tuner
