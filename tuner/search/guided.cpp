// Bayesian optimisation: a Gaussian process models speed, and the next candidate is the one with
// the greatest expected improvement per unit of predicted cost. Candidates in flight count as
// looked at, so that those chosen together spread out. The work per choice is bounded, however
// large the space and however long the search.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "tuner/search/cost_model.hpp"
#include "tuner/search/gaussian_process.hpp"
#include "tuner/search/history.hpp"
#include "tuner/search/patience.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/search/untried.hpp"

namespace tuner {
namespace {

constexpr std::size_t blind_trials = 5;

// A space up to this size is scored whole. Of a larger one, the model sees random samples, random
// walks from the fastest points, and all neighbours of the very fastest.
constexpr std::size_t largest_listed = 5000;
constexpr std::size_t first_samples = 400;
constexpr std::size_t fresh_samples = 60;  // at each refit
constexpr std::size_t most_samples = 1500;
constexpr std::size_t walks = 600;
constexpr std::size_t walk_origins = 24;
constexpr std::size_t longest_walk = 4;
constexpr std::size_t leaders = 4;

// The model's cost is cubic in these.
constexpr std::size_t most_modelled = 320;
constexpr std::size_t most_adapted_to = 160;
constexpr int adaptation_steps = 10;
constexpr std::size_t most_between_refits = 40;

double expected_improvement(const Prediction& prediction, double best) {
  const double z = (prediction.mean - best) / prediction.deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return prediction.deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
}

std::vector<Point> draw(const Space& space, std::size_t count, Random& random) {
  std::vector<Point> points;
  for (std::size_t i = 0; i < count; ++i) {
    if (auto point = space.sample(random)) points.push_back(std::move(*point));
  }
  return points;
}

struct Candidate {
  Point point;
  double cost = 1;
  bool is_open = true;
};

class Guided final : public Strategy {
 public:
  explicit Guided(const StrategySetup& setup)
      : space_(setup.space),
        starts_(setup.starts),
        random_(setup.seed),
        untried_(setup),
        listed_(space_.list(largest_listed)),
        samples_(listed_ ? std::vector<Point>() : draw(space_, first_samples, random_)),
        encode_(space_, listed_ ? *listed_ : samples_),
        speed_(encode_.typical_lengths()),
        cost_(encode_.dimensions()),
        patience_(space_.free_parameters().size(), setup.budget_s) {}

  std::optional<Point> ask() override {
    auto point = untried_.take_first(starts_);
    const bool can_model =
        history_.has_success() && history_.size() >= (starts_.empty() ? blind_trials : 2);
    if (!point && can_model) point = take_most_promising();
    if (!point) point = take_blindly();
    if (!point) return std::nullopt;
    pending_.push_back(*point);
    if (speed_.has_room()) {
      speed_.add_input(encode_(*point));
      modelled_.push_back(*point);
    }
    return point;
  }

  void tell(const Point& point, const Observation& observation) override {
    untried_.take(point);
    const bool was_asked_for = std::erase(pending_, point) > 0;
    history_.add(point, observation.time);
    cost_.add(encode_(point), observation.cost);
    patience_.add(history_.best_speed(), was_asked_for);
    if (!was_asked_for) next_refit_ = 0;
  }

  [[nodiscard]] bool has_converged() const override { return patience_.has_run_out(); }

 private:
  // With starting points in flight, their surroundings are a better guess than the whole space.
  std::optional<Point> take_blindly() {
    if (starts_.empty() || history_.size() >= blind_trials) return untried_.take_random(random_);
    return untried_.take_near(random_.pick(starts_), random_);
  }

  std::optional<Point> take_most_promising() {
    if (history_.size() >= next_refit_ || !speed_.has_room()) refit();
    add_neighbours_of_leaders();

    const auto targets = history_.targets(modelled_);
    const double best = std::ranges::max(targets).value_or(0);
    const auto predictions = speed_.predict(targets);
    Candidate* chosen = nullptr;
    double highest = -1;
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      auto& candidate = candidates_[i];
      const double score = expected_improvement(predictions[i], best) / candidate.cost;
      if (!candidate.is_open || !(score > highest)) continue;
      highest = score;
      chosen = &candidate;
    }
    if (chosen == nullptr) return std::nullopt;
    chosen->is_open = false;
    return untried_.take(chosen->point) ? std::optional(chosen->point) : std::nullopt;
  }

  [[nodiscard]] std::vector<Coordinates> encode(const std::vector<Point>& points) const {
    std::vector<Coordinates> coordinates;
    coordinates.reserve(points.size());
    for (const auto& point : points) coordinates.push_back(encode_(point));
    return coordinates;
  }

  void refit() {
    const auto between = std::min(2 + history_.size() / 8, most_between_refits);
    next_refit_ = history_.size() + between;
    cost_.refit();

    const auto digest = history_.digest(most_adapted_to);
    std::vector<double> targets;
    for (const auto& target : history_.targets(digest)) targets.push_back(target.value_or(0));
    speed_.adapt(encode(digest), targets, adaptation_steps);

    modelled_ = history_.digest(most_modelled);
    modelled_.insert(modelled_.end(), pending_.begin(), pending_.end());
    speed_.restart(encode(modelled_), between + pending_.size() + 1);
    candidates_.clear();
    offered_.clear();
    expanded_.clear();
    offer(listed_ ? *listed_ : samples_and_walks());
  }

  std::vector<Point> samples_and_walks() {
    for (auto& point : draw(space_, fresh_samples, random_)) {
      auto& place = samples_.size() < most_samples ? samples_.emplace_back()
                                                   : samples_[random_.below(most_samples)];
      place = std::move(point);
    }
    auto points = samples_;
    const auto origins = std::min(walk_origins, history_.size());
    for (std::size_t i = 0; i < walks; ++i) {
      const auto& origin = history_.ranked()[random_.below(1 + random_.below(origins))];
      points.push_back(
          space_.wander(origin, static_cast<int>(2 + i % (longest_walk - 1)), random_));
    }
    return points;
  }

  void add_neighbours_of_leaders() {
    for (std::size_t i = 0; !listed_ && i < std::min(leaders, history_.size()); ++i) {
      const auto& leader = history_.ranked()[i];
      if (expanded_.insert(leader).second) offer(space_.neighbours(leader));
    }
  }

  void offer(const std::vector<Point>& points) {
    std::vector<Coordinates> coordinates;
    for (const auto& point : points) {
      if (!untried_.contains(point) || !offered_.insert(point).second) continue;
      candidates_.push_back({point, cost_.relative_cost(coordinates.emplace_back(encode_(point)))});
    }
    speed_.add_candidates(coordinates);
  }

  const Space& space_;
  std::vector<Point> starts_;
  Random random_;
  Untried untried_;
  std::optional<std::vector<Point>> listed_;
  std::vector<Point> samples_;
  Encoding encode_;
  GaussianProcess speed_;
  CostModel cost_;
  Patience patience_;
  History history_;
  std::vector<Point> pending_;

  // Since the last refit; the vectors are in the model's order.
  std::size_t next_refit_ = 0;
  std::vector<Point> modelled_;
  std::vector<Candidate> candidates_;
  PointSet offered_;
  PointSet expanded_;
};

const RegisteredStrategy<Guided> registered_guided(10, "guided");

}  // namespace
}  // namespace tuner
