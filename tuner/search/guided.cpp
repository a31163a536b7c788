// Bayesian optimisation: a model of speed picks the candidate with the greatest expected
// improvement, among random points and the neighbours of the best.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tuner/search/gaussian_process.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/search/untried.hpp"

namespace tuner {
namespace {

constexpr std::size_t blind_trials = 8;
constexpr std::size_t random_candidates = 500;
constexpr std::size_t leaders = 4;
constexpr std::size_t most_modelled = 160;

struct Result {
  Point point;
  Coordinates coordinates;
  double speed = 0;  // 0 for a failure
};

double expected_improvement(const Prediction& prediction, double best) {
  const double z = (prediction.mean - best) / prediction.deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return prediction.deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
}

std::vector<Point> draw(const Space& space, Random& random) {
  std::vector<Point> points;
  for (std::size_t i = 0; i < random_candidates; ++i) {
    if (auto point = space.sample(random)) points.push_back(std::move(*point));
  }
  return points;
}

class Guided final : public Strategy {
 public:
  explicit Guided(const StrategySetup& setup)
      : space_(setup.space),
        starts_(setup.starts),
        random_(setup.seed),
        untried_(space_),
        samples_(draw(space_, random_)),
        encode_(space_, samples_),
        model_(encode_.dimensions()) {}

  std::optional<Point> ask() override {
    auto point = choose();
    if (point) pending_.push_back(*point);
    return point;
  }

  void tell(const Point& point, const Observation& observation) override {
    untried_.take(point);
    std::erase(pending_, point);
    const Result result{point, encode_(point), observation.time ? 1 / *observation.time : 0};
    const auto place =
        std::ranges::upper_bound(results_, result.speed, std::greater(), &Result::speed);
    results_.insert(place, result);
  }

 private:
  std::optional<Point> choose() {
    for (const auto& start : starts_) {
      if (untried_.take(start)) return start;
    }
    if (results_.size() < (starts_.empty() ? blind_trials : 2))
      return untried_.take_random(random_);

    auto candidates = samples_;
    for (std::size_t i = 0; i < std::min(leaders, results_.size()); ++i) {
      for (auto& point : space_.neighbours(results_[i].point))
        candidates.push_back(std::move(point));
    }
    std::erase_if(candidates, [&](const Point& point) { return !untried_.contains(point); });
    if (candidates.empty()) return untried_.take_random(random_);

    const double best = fit();
    std::vector<Coordinates> coordinates;
    for (const auto& point : candidates) coordinates.push_back(encode_(point));
    const auto predictions = model_.predict(coordinates);
    const auto chosen = std::ranges::max_element(
        predictions, {}, [&](const Prediction& p) { return expected_improvement(p, best); });
    const auto& point = candidates[static_cast<std::size_t>(chosen - predictions.begin())];
    untried_.take(point);
    return point;
  }

  // Returns the best target.
  double fit() {
    std::vector<Coordinates> inputs;
    std::vector<double> targets;
    const auto stride = 1 + results_.size() * 2 / most_modelled;
    for (std::size_t i = 0; i < results_.size(); i += i < most_modelled / 2 ? 1 : stride) {
      inputs.push_back(results_[i].coordinates);
      targets.push_back(results_[i].speed);
    }
    const auto count = static_cast<double>(targets.size());
    const double mean = std::reduce(targets.begin(), targets.end()) / count;
    for (auto& target : targets) target -= mean;
    const double deviation =
        std::sqrt(std::inner_product(targets.begin(), targets.end(), targets.begin(), 0.0) / count);
    for (auto& target : targets) target /= deviation > 0 ? deviation : 1;
    if (results_.size() >= next_adaptation_) {
      model_.adapt(inputs, targets, 10);
      next_adaptation_ = results_.size() + 1 + results_.size() / 8;
    }
    for (const auto& point : pending_) inputs.push_back(encode_(point));
    model_.condition(inputs, targets);
    return targets.front();
  }

  const Space& space_;
  std::vector<Point> starts_;
  Random random_;
  Untried untried_;
  std::vector<Point> samples_;
  Encoding encode_;
  GaussianProcess model_;
  std::vector<Result> results_;  // the fastest first
  std::vector<Point> pending_;
  std::size_t next_adaptation_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_guided(const StrategySetup& setup) {
  return std::make_unique<Guided>(setup);
}

}  // namespace tuner
