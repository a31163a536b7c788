#include "tuner/job/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "tuner/core/log.hpp"

namespace tuner {
namespace {

constexpr double as_fast = 1.02;

// At one of several shapes, a set gains or loses if it differs from the baseline by more than the
// noise in nearly all rounds, or by clearly more in most, and in its best round too.
constexpr double lowest_noise = 1.04;
constexpr double highest_noise = 1.08;
constexpr double clearly_more = 1.05;
constexpr double loss_despite_best_round = 1.15;

// How far the usual timing's slowest round is from its fastest.
double noise_among(const std::vector<Finalist>& finalists) {
  std::vector<double> ranges;
  for (const auto& finalist : finalists) {
    for (const auto& shape : finalist.entrant.shapes) {
      if (!shape.rounds.empty())
        ranges.push_back(std::ranges::max(shape.rounds) / std::ranges::min(shape.rounds));
    }
  }
  return std::clamp(ranges.empty() ? 1 : median(ranges), lowest_noise, highest_noise);
}

const Finalist* baseline_among(const Job& job, const std::vector<Finalist>& finalists) {
  const auto found = std::ranges::find(finalists, job.baseline, &Finalist::set);
  return found == finalists.end() ? nullptr : &*found;
}

// The most that its cost may really be, had it been timed in the baseline's process.
double with_doubt(const Job& job, const Finalist& finalist, std::size_t i) {
  const bool is_whole_call = job.domain.size() > 1 && Objective(job.problem).is_time() &&
                             finalist.entrant.shapes[i].clock == Clock::host;
  const double cost = finalist.costs[i];
  return is_whole_call && !job.is_alike_at(finalist.set(), job.baseline, i)
             ? cost + process_jitter_ms(cost)
             : cost;
}

// Sets that are alike at a shape differ there only by noise. They all get the baseline's timing if
// that is among them, and else their middle one. Of two that is the faster, as noise only slows.
void share_timings(const Job& job, std::vector<Finalist>& finalists, std::size_t i) {
  for (const auto& finalist : finalists) {
    std::vector<Finalist*> alike;
    for (auto& other : finalists) {
      if (job.is_alike_at(other.set(), finalist.set(), i)) alike.push_back(&other);
    }
    auto source = std::ranges::find(alike, job.baseline, &Finalist::set);
    if (source == alike.end()) {
      std::erase_if(alike, [&](const Finalist* each) { return each->costs[i] == HUGE_VAL; });
      if (alike.empty()) continue;
      std::ranges::sort(alike, {}, [&](const Finalist* each) { return each->costs[i]; });
      source = alike.begin() + (std::ssize(alike) - 1) / 2;
    }
    for (auto* each : alike) {
      each->entrant.shapes[i] = (*source)->entrant.shapes[i];
      each->costs[i] = (*source)->costs[i];
    }
  }
}

void log_losses(const Job& job, const Finalist& finalist, const Finalist& baseline) {
  for (const auto i : finalist.losses) {
    if (finalist.costs[i] == HUGE_VAL) continue;
    log::debug("{:.2f}× at {} with {}", baseline.costs[i] / finalist.costs[i],
               describe_shape(job.domain.shapes[i].shape), to_text(finalist.set()));
  }
}

void compare_with_baseline(const Job& job, std::vector<Finalist>& finalists) {
  const auto* baseline = baseline_among(job, finalists);
  const double slack = Objective(job.problem).is_time() ? launch_jitter_ms : 0;
  const auto is_clearly_less = [&, noise = noise_among(finalists)](const auto& a, const auto& b) {
    return median(a) + slack < median(b) && std::ranges::min(a) * noise < std::ranges::min(b) &&
           paired_ratio(b, a) > noise * (beats(a, b) ? 1 : clearly_more);
  };
  // One lucky round does not excuse a set that is far slower in the others.
  const auto loses = [&](const auto& rounds, const auto& own) {
    return is_clearly_less(own, rounds) ||
           median(rounds) > loss_despite_best_round * median(own) + slack;
  };
  for (const auto i : job.domain.all()) share_timings(job, finalists, i);
  for (auto& finalist : finalists) {
    for (const auto i : job.domain.all()) {
      const auto& ours = finalist.entrant.shapes[i].rounds;
      const auto* own = baseline != nullptr ? &baseline->entrant.shapes[i].rounds : nullptr;
      if (ours.empty() || (own != nullptr && loses(ours, *own))) {
        finalist.losses.push_back(i);
      } else if (own == nullptr || (is_clearly_less(ours, *own) &&
                                    with_doubt(job, finalist, i) < baseline->costs[i])) {
        finalist.gains.push_back(i);
      }
    }
    if (baseline != nullptr && job.domain.size() > 1) log_losses(job, finalist, *baseline);
  }
}

// The mean over the shapes, in each round. It must serve all.
std::vector<double> mean_rounds(const Job& job, const Finalist& finalist) {
  const auto& shapes = finalist.entrant.shapes;
  std::vector<double> means;
  for (std::size_t round = 0; round < shapes.front().rounds.size(); ++round) {
    Costs costs;
    for (const auto& shape : shapes) costs.push_back(shape.rounds[round]);
    means.push_back(job.domain.mean(costs, job.domain.all()));
  }
  return means;
}

bool improves(const Job& job, const Finalist& finalist, const Finalist* baseline) {
  if (baseline == nullptr) return true;
  const auto& losses = finalist.losses;
  const auto all = job.domain.all();
  Costs doubted;
  for (const auto i : all) doubted.push_back(with_doubt(job, finalist, i));
  if (std::ranges::find_first_of(losses, job.must_not_lose) != losses.end() ||
      (doubted != finalist.costs &&
       job.domain.mean(doubted, all) >= job.domain.mean(baseline->costs, all)))
    return false;
  const auto ours = mean_rounds(job, finalist);
  const auto own = mean_rounds(job, *baseline);
  return beats(ours, own) && median(ours) < median(own);
}

// By how each did against all others in the same rounds, which no drift between rounds affects.
void sort_by_rounds(const Job& job, std::vector<Finalist>& finalists) {
  const auto key = [&](const Finalist& finalist) {
    if (!serves_all(finalist)) return std::tuple(true, true, HUGE_VAL);
    double score = 0;
    for (const auto& rival : finalists) {
      if (serves_all(rival))
        score += std::log(paired_ratio(mean_rounds(job, finalist), mean_rounds(job, rival)));
    }
    return std::tuple(!improves(job, finalist, baseline_among(job, finalists)),
                      finalist.set() != job.baseline, score);
  };
  std::map<Configuration, std::tuple<bool, bool, double>> keys;
  for (const auto& finalist : finalists) keys[finalist.set()] = key(finalist);
  std::ranges::stable_sort(finalists, {}, [&](const Finalist& it) { return keys.at(it.set()); });
}

// With a restriction for the filter, all exports then hold one set.
void prefer_on_a_tie(const Job& job, std::vector<Finalist>& finalists, const SetFilter& preferred) {
  const auto first = std::ranges::find_if(finalists, preferred, &Finalist::set);
  if (first == finalists.end() || !improves(job, *first, baseline_among(job, finalists))) return;
  const auto leader = mean_rounds(job, finalists.front());
  const auto own = mean_rounds(job, *first);
  if ((!beats(leader, own) && paired_ratio(own, leader) < as_fast) || median(own) <= median(leader))
    std::rotate(finalists.begin(), first, first + 1);
}

}  // namespace

bool serves_all(const Finalist& finalist) { return std::ranges::max(finalist.costs) < HUGE_VAL; }

void rank_finalists(const Job& job, std::vector<Finalist>& finalists, const SetFilter& preferred) {
  compare_with_baseline(job, finalists);
  sort_by_rounds(job, finalists);
  if (preferred) prefer_on_a_tie(job, finalists, preferred);
}

std::vector<const Finalist*> ties_with_first(const Job& job,
                                             const std::vector<Finalist>& finalists) {
  const auto& first = finalists.front();
  std::vector<const Finalist*> ties;
  for (const auto& other : finalists) {
    if (&other != &first && serves_all(other) &&
        !beats(mean_rounds(job, first), mean_rounds(job, other)) &&
        (job.must_not_lose.empty() || improves(job, other, baseline_among(job, finalists))))
      ties.push_back(&other);
  }
  return ties;
}

}  // namespace tuner
