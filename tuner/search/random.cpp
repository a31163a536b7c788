// Points at random, none twice. The choices depend on the seed alone.
#include "tuner/search/strategy.hpp"
#include "tuner/search/untried.hpp"

namespace tuner {
namespace {

// Up to this size every point is as likely as any other; beyond, it is as the space samples.
constexpr std::size_t largest_shuffled = 200'000;

class RandomSearch final : public Strategy {
 public:
  explicit RandomSearch(const StrategySetup& setup)
      : untried_(setup),
        random_(setup.seed),
        shuffled_(setup.space.list(largest_shuffled).value_or(std::vector<Point>())) {
    random_.shuffle(shuffled_);
  }

  std::optional<Point> ask() override {
    for (; !shuffled_.empty(); shuffled_.pop_back()) {
      if (untried_.take(shuffled_.back())) return shuffled_.back();
    }
    return untried_.take_random(random_);
  }

  void tell(const Point& point, const Observation& /*observation*/) override {
    untried_.take(point);
  }

 private:
  Untried untried_;
  Random random_;
  std::vector<Point> shuffled_;
};

const RegisteredStrategy<RandomSearch> registered_random(40, "random");

}  // namespace
}  // namespace tuner
