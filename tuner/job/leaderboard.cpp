#include "tuner/job/leaderboard.hpp"

#include <algorithm>
#include <utility>

#include "tuner/measure/statistics.hpp"

namespace tuner {
namespace {

// Correcting for a smaller change would add more error than it removes.
constexpr double reading_noise = 1.15;

constexpr double near_the_best = 1.05;

bool is_significant(double change) { return change > reading_noise || change < 1 / reading_noise; }

}  // namespace

double Leaderboard::enter(const Point& point, const Trial& trial) {
  const auto& samples = trial.measurements.front().samples;
  Contender contender{point, median_ms(samples) / slowdown_, median_ms(samples),
                      median_ms(samples, Clock::host), trial.build_s};
  if (const auto old = std::ranges::find(ranking_, point, &Contender::point);
      old != ranking_.end()) {
    contender.build_s = std::max(contender.build_s, old->build_s);
    ranking_.erase(old);
  } else {
    since_reading_.insert(point);
  }
  const auto place = std::ranges::upper_bound(ranking_, contender.time_ms, {}, &Contender::time_ms);
  return ranking_.insert(place, std::move(contender))->time_ms;
}

void Leaderboard::remove(const Point& point) {
  std::erase_if(ranking_, [&](const Contender& contender) { return contender.point == point; });
}

std::vector<Point> Leaderboard::read_drift(double time_ms) {
  if (!yardstick_ms_) yardstick_ms_ = time_ms;
  double change = time_ms / *yardstick_ms_ / slowdown_;
  if (const auto first = std::exchange(suspected_change_, std::nullopt)) {
    change = std::clamp(1.0, std::min(*first, change), std::max(*first, change));  // the milder
  } else if (is_significant(change)) {
    suspected_change_ = change;
    return {};
  }
  std::vector<Point> doubtful;
  if (is_significant(change)) {
    slowdown_ *= change;
    const double doubt = near_the_best * std::max(change, 1 / change);
    for (const auto& contender : ranking_) {
      if (contender.time_ms > doubt * ranking_.front().time_ms) break;
      if (since_reading_.contains(contender.point)) doubtful.push_back(contender.point);
    }
  }
  since_reading_.clear();
  return doubtful;
}

std::optional<Contender> Leaderboard::best() const {
  return ranking_.empty() ? std::nullopt : std::optional(ranking_.front());
}

std::vector<Contender> Leaderboard::shortlist() const {
  auto as_measured = ranking_;
  std::ranges::stable_sort(as_measured, {}, &Contender::measured_ms);
  std::vector<Contender> list;
  PointSet listed;
  for (std::size_t i = 0; i < ranking_.size(); ++i) {
    for (const auto& contender : {ranking_[i], as_measured[i]}) {
      if (listed.insert(contender.point).second) list.push_back(contender);
    }
  }
  return list;
}

}  // namespace tuner
