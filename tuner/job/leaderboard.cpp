#include "tuner/job/leaderboard.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "tuner/measure/statistics.hpp"

namespace tuner {
namespace {

// A single winner may lose nowhere, so here a loss counts for more than in the search.
constexpr int loss_power_of_singles = 4;

// Correcting for a smaller change would add more error than it removes.
constexpr double reading_noise = 1.15;

constexpr double near_the_best = 1.05;
constexpr double tolerated_loss = 1.05;

// In a score, a shape that a set cannot serve counts as this many times the baseline's cost.
constexpr double loss_where_unserved = 4;

bool is_significant(double change) { return change > reading_noise || change < 1 / reading_noise; }

// Fills in the costs that are 0, from how the others compare with `usual`.
void extrapolate(Costs& costs, const Costs& usual, double least_ratio) {
  double logs = 0;
  double count = 0;
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (costs[i] == 0 || !std::isfinite(costs[i] + usual[i])) continue;
    logs += std::log(costs[i] / usual[i]);
    ++count;
  }
  const double ratio = std::max(least_ratio, count > 0 ? std::exp(logs / count) : 1);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (costs[i] == 0) costs[i] = ratio * usual[i];
  }
}

}  // namespace

Leaderboard::Leaderboard(const Job& job, const Trial& baseline)
    : job_(job),
      objective_(job.problem),
      baseline_(read(baseline)),
      entered_(job.parts.size()),
      yardsticks_(job.parts.size()) {
  if (is_failure(baseline.status))
    baseline_.ms = baseline_.costs = Costs(job.domain.size(), HUGE_VAL);
}

Contender Leaderboard::read(const Trial& trial) const {
  const auto& shapes = job_.domain.shapes;
  Contender contender{.ms = Costs(shapes.size()),
                      .costs = Costs(shapes.size()),
                      .slowdown = slowdown_,
                      .build_s = trial.build_s,
                      .is_complete = trial.status == Status::ok};
  for (const auto& measurement : trial.measurements) {
    const auto i = static_cast<std::size_t>(
        std::ranges::find(shapes, measurement.shape, &WeightedShape::shape) - shapes.begin());
    if (i == shapes.size()) continue;
    contender.ms[i] = median_ms(measurement.samples) / slowdown_;
    contender.costs[i] = objective_.is_time() ? contender.ms[i] : objective_.estimate(measurement);
    if (contender.call_ms == 0) contender.call_ms = median_ms(measurement.samples, Clock::host);
  }
  return contender;
}

// One that was cut short is taken to trail its part's best everywhere. One that was not is taken to
// gain over the baseline where it was not timed as it did where it was.
void Leaderboard::estimate(Contender& contender, const Configuration& set) const {
  const auto& part = job_.parts[contender.part];
  const auto& best = yardsticks_[contender.part];
  const bool trails = !contender.is_complete && best;
  for (const auto member : {&Contender::ms, &Contender::costs}) {
    auto& costs = contender.*member;
    const auto& own = baseline_.*member;
    extrapolate(costs, trails ? (*best).*member : own, contender.is_complete ? 0 : 1);
    for (const auto i : job_.domain.all()) {
      if (std::ranges::count(part.shapes, i) == 0) costs[i] = own[i];
      if (set != job_.baseline && !job_.can_serve(set, i)) costs[i] = HUGE_VAL;
    }
  }
}

const Contender& Leaderboard::enter(std::size_t part, const Point& point, const Trial& trial) {
  auto contender = read(trial);
  contender.part = part;
  contender.point = point;
  if (job_.domain.size() > 1) estimate(contender, trial.configuration);
  if (entered_[part].contains(point)) {
    contender.build_s = std::max(contender.build_s, find(part, point)->build_s);
    remove(part, point);
  } else {
    since_reading_.emplace_back(part, point);
  }
  entered_[part].insert(point);
  const Aim aim{part, job_.parts[part].aim};
  if (auto& best = yardsticks_[part];
      contender.is_complete && (!best || score(aim, contender) < score(aim, *best)))
    best = contender;
  return contenders_.emplace_back(std::move(contender));
}

void Leaderboard::remove(std::size_t part, const Point& point) {
  entered_[part].erase(point);
  std::erase_if(contenders_,
                [&](const Contender& each) { return each.part == part && each.point == point; });
}

std::vector<Contender> Leaderboard::read_drift(const Trial& reading) {
  const auto shapes = job_.domain.fitted();
  double change =
      job_.domain.mean(read(reading).ms, shapes) / job_.domain.mean(baseline_.ms, shapes);
  if (const auto first = std::exchange(suspected_change_, std::nullopt)) {
    change = std::clamp(1.0, std::min(*first, change), std::max(*first, change));  // the milder
  } else if (is_significant(change)) {
    suspected_change_ = change;
    return {};
  }
  std::vector<Contender> doubtful;
  if (is_significant(change)) {
    slowdown_ *= change;
    doubtful = doubtful_after(change);
  }
  since_reading_.clear();
  return doubtful;
}

std::vector<Contender> Leaderboard::doubtful_after(double change) const {
  const double doubt = near_the_best * std::max(change, 1 / change);
  std::vector<Contender> doubtful;
  for (std::size_t part = 0; part < job_.parts.size(); ++part) {
    const Aim aim{part, job_.parts[part].aim};
    const auto* leader = best(aim);
    for (const auto& contender : contenders_) {
      if (contender.part == part && score(aim, contender) <= doubt * score(aim, *leader) &&
          std::ranges::count(since_reading_, std::pair(part, contender.point)) > 0)
        doubtful.push_back(contender);
    }
  }
  return doubtful;
}

Configuration Leaderboard::set_of(const Contender& contender) const {
  const auto& part = job_.parts[contender.part];
  return job_.set_of(part, part.space->configuration(contender.point));
}

std::vector<Aim> Leaderboard::aims_of_singles() const {
  std::vector<Aim> aims;
  for (std::size_t i = 0; i < job_.parts.size(); ++i) {
    const auto& part = job_.parts[i];
    if (!part.beside.empty()) continue;
    const auto* leader = best(aims.emplace_back(Aim{i, part.aim, loss_power_of_singles}));
    if (!part.restriction || leader == nullptr) continue;
    const auto& shapes = part.restriction->shapes;
    Aim restricted{i, shapes.empty() ? part.aim : shapes, loss_power_of_singles,
                   part.restriction->allows};
    if (!shapes.empty() || !counts_for(restricted, *leader)) aims.push_back(std::move(restricted));
  }
  return aims;
}

bool Leaderboard::counts_for(const Aim& aim, const Contender& contender) const {
  return contender.part == aim.part &&
         (!aim.allows || aim.allows(job_.parts[aim.part].space->configuration(contender.point)));
}

double Leaderboard::score(const Aim& aim, const Contender& contender) const {
  if (job_.domain.size() == 1) return contender.costs.front();
  auto costs = contender.costs;
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (std::isinf(costs[i]))
      costs[i] = std::isinf(baseline_.costs[i]) ? 1 : loss_where_unserved * baseline_.costs[i];
  }
  double loss = 1;
  const auto& part = job_.parts[aim.part];
  const double slack = objective_.is_time() ? launch_jitter_ms : 0;
  for (const auto i : aim.loss_power > 0 ? job_.must_not_lose : Indices()) {
    const bool is_its_own =
        std::ranges::count(job_.domain.shapes[i].weight == 0 ? part.shapes : aim.shapes, i) > 0;
    if (is_its_own) loss = std::max(loss, costs[i] / (tolerated_loss * baseline_.costs[i] + slack));
  }
  return std::pow(loss, aim.loss_power) * job_.domain.mean(costs, aim.shapes);
}

const Contender* Leaderboard::best(const Aim& aim) const {
  const Contender* best = nullptr;
  double least = HUGE_VAL;
  for (const auto& contender : contenders_) {
    if (contender.part != aim.part) continue;
    const double cost = score(aim, contender);
    if (cost >= least || !counts_for(aim, contender)) continue;
    least = cost;
    best = &contender;
  }
  return best;
}

const Contender* Leaderboard::find(std::size_t part, const Point& point) const {
  const auto found = std::ranges::find_if(
      contenders_, [&](const Contender& each) { return each.part == part && each.point == point; });
  return found == contenders_.end() ? nullptr : &*found;
}

const Contender* Leaderboard::stand_in(const Aim& aim) const {
  if (!aim.allows || job_.domain.size() == 1) return nullptr;
  const auto list = shortlist(aim);
  return list.size() > 1 ? list[1] : nullptr;
}

std::vector<const Contender*> Leaderboard::shortlist(const Aim& aim) const {
  using Scored = std::pair<double, const Contender*>;
  std::vector<Scored> corrected;
  for (const auto& contender : contenders_) {
    if (counts_for(aim, contender)) corrected.emplace_back(score(aim, contender), &contender);
  }
  std::ranges::stable_sort(corrected, {}, &Scored::first);
  auto as_measured = corrected;
  std::ranges::stable_sort(as_measured, {},
                           [](const Scored& each) { return each.first * each.second->slowdown; });
  std::vector<const Contender*> list;
  std::set<const Contender*> listed;
  for (std::size_t i = 0; i < corrected.size(); ++i) {
    for (const auto* contender : {corrected[i].second, as_measured[i].second}) {
      if (listed.insert(contender).second) list.push_back(contender);
    }
  }
  return list;
}

std::vector<std::pair<const Contender*, Indices>> Leaderboard::picks(int most) const {
  std::vector<const Contender*> complete;
  std::vector<const Costs*> costs;
  for (const auto& contender : contenders_) {
    if (!contender.is_complete) continue;
    complete.push_back(&contender);
    costs.push_back(&contender.costs);
  }
  auto timed = job_.domain.fitted();
  std::erase_if(timed, [&](std::size_t i) {
    return std::ranges::none_of(
        job_.parts, [&](const Part& part) { return std::ranges::count(part.sample, i); });
  });
  std::vector<std::pair<const Contender*, Indices>> picked;
  for (auto& [candidate, shapes] :
       pick_few(job_.domain, costs, baseline_.costs, {timed, most, baseline_.build_s})) {
    if (!shapes.empty()) picked.emplace_back(complete[candidate], std::move(shapes));
  }
  return picked;
}

}  // namespace tuner
