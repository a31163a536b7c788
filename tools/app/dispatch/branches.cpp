// Sequential covering: each branch is a box around examples at which one set gains, with none
// inside at which it does not. The box that gains most is taken, and then the next, which overrides
// it.
#include "tools/app/dispatch/branches.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>

namespace tuner::app {
namespace {

constexpr std::size_t most_branches = 10;
constexpr std::size_t fewest_in_a_branch = 2;

constexpr double tolerated_ratio = 1.03;  // the noise of a final
constexpr double harmless_ratio = 1.05;
constexpr double risked_ratio = 1.06;    // without caution
constexpr double regretted_ratio = 1.2;  // over the best set, without caution
constexpr double widest_margin = 1.15;
constexpr double worthwhile_ratio = 0.96;  // of a set in a branch, on average
constexpr double worth_a_branch = 0.15;    // the sum of the logarithms of what it gains

// Less padding than this is never why a set loses.
constexpr double harmless_padding = 1.3;

// A branch gets calls that are this much smaller than any example, and this far beyond its own.
constexpr double reach_below_all = 2;
constexpr double reach = 4;

// A loser that a branch misses by less than this still bounds it where they differ most.
constexpr double close_factor = 1.5;

using Group = std::vector<const Example*>;

bool holds(const tuner_condition& condition, tuner_call call) {
  call.routine = "x";
  return tuner_fits(" x ", &condition, &call) != 0;
}

// The others decide which kernel runs, so an example says nothing of their other values.
bool is_gradual(std::size_t feature) { return feature < TUNER_GRAIN_M; }

// Whether it holds the call, or a call whose sizes are close to it.
bool nearly_holds(tuner_condition condition, const tuner_call& call) {
  for (std::size_t feature = 0; is_gradual(feature); ++feature) {
    condition.least[feature] /= close_factor;
    condition.most[feature] *= close_factor;
  }
  return holds(condition, call);
}

// Between two examples, a set can do worse than at either. So the more its ratio varies, the more
// it must gain at each example, unless it loses at none.
double highest_safe_ratio(const std::vector<Example>& examples, std::size_t set) {
  double best = 1;
  double worst = 1;
  for (const auto& example : examples) {
    best = std::min(best, example.ratios[set]);
    worst = std::max(worst, example.ratios[set]);
  }
  if (worst <= harmless_ratio) return worst;
  return tolerated_ratio / std::min(widest_margin, std::pow(worst / best, 0.25));
}

// The smallest that holds its examples.
struct Box {
  explicit Box(const Group& examples) {
    least.fill(HUGE_VAL);
    for (const auto* example : examples) add(*example);
  }

  void add(const Example& example) {
    for (std::size_t i = 0; i < least.size(); ++i) {
      least[i] = std::min(least[i], example.call.features[i]);
      most[i] = std::max(most[i], example.call.features[i]);
    }
  }

  // The factor by which the example lies outside; 1 if it does not.
  [[nodiscard]] double gap(const Example& example, std::size_t feature) const {
    const double value = example.call.features[feature];
    return value > 0 ? std::max({1.0, least[feature] / value, value / most[feature]}) : 1;
  }

  std::array<double, TUNER_FEATURES> least{};
  std::array<double, TUNER_FEATURES> most{};
};

class SetLearner {
 public:
  SetLearner(const std::vector<Example>& examples, const Group& fitted,
             const BranchOptions& options, std::size_t set)
      : options_(options), set_(set), all_(fitted) {
    const double safe_ratio =
        options.is_cautious ? highest_safe_ratio(examples, set) : risked_ratio;
    for (const auto* example : fitted)
      (example->ratios[set] <= safe_ratio ? gainers_ : losers_).push_back(example);
  }

  // One for each example from which a box can grow.
  [[nodiscard]] std::vector<Branch> branches() const {
    std::vector<Branch> all;
    std::vector<Group> seen;
    for (const auto* seed : gainers_) {
      for (auto& own : groups_around(*seed)) {
        std::ranges::sort(own);
        if (std::ranges::count(seen, own) > 0) continue;
        seen.push_back(own);
        double logs = 0;
        for (const auto* example : own) logs += std::log(example->ratios[set_]);
        if (logs < static_cast<double>(own.size()) * std::log(worthwhile_ratio))
          all.push_back(branch_of(own));
      }
    }
    return all;
  }

 private:
  [[nodiscard]] double padding(const Example& example) const {
    return tuner_padding(options_.sets[set_].tile, &example.call);
  }

  [[nodiscard]] double gap(const Box& box, const Example& example) const {
    double widest = 1;
    for (const auto feature : options_.features)
      widest = std::max(widest, box.gap(example, feature));
    return widest;
  }

  // A vector's grain chooses the kernel, so a set can gain at a small and a large grain and yet
  // lose between them. A clear loser there counts for all lengths nearby, unless the group has an
  // example of its grain.
  [[nodiscard]] bool spans_grain_of(const Group& own, const Example& loser) const {
    const bool is_vector = loser.call.features[TUNER_M] == 0;
    if (!is_vector || loser.ratios[set_] < widest_margin) return false;
    const Box box(own);
    const auto grain = [](const Example* it) { return it->call.features[TUNER_GRAIN_N]; };
    return box.gap(loser, TUNER_GRAIN_N) == 1 && box.gap(loser, TUNER_N) <= reach &&
           std::ranges::count(own, grain(&loser), grain) == 0;
  }

  // The nearest examples join first. The result has the group at each doubling, and at the end.
  [[nodiscard]] std::vector<Group> groups_around(const Example& seed) const {
    Box box({&seed});
    auto others = gainers_;
    std::ranges::stable_sort(others, {}, [&](const Example* it) { return gap(box, *it); });
    std::vector<Group> groups;
    Group own;
    double most_padding = harmless_padding;
    for (const auto* next : others) {
      auto wider = box;
      wider.add(*next);
      const double padded = std::max(most_padding, padding(*next));
      own.push_back(next);
      if (std::ranges::any_of(losers_, [&](const Example* it) {
            return (gap(wider, *it) == 1 && padding(*it) <= padded) || spans_grain_of(own, *it);
          })) {
        own.pop_back();
        continue;
      }
      box = wider;
      most_padding = padded;
      if (own.size() >= (groups.empty() ? fewest_in_a_branch : 2 * groups.back().size()))
        groups.push_back(own);
    }
    if (own.size() >= fewest_in_a_branch) groups.push_back(own);
    return groups;
  }

  // It may pad until that would eat up its gain.
  [[nodiscard]] double padding_limit(const Group& own) const {
    double seen = harmless_padding;
    double break_even = HUGE_VAL;
    for (const auto* example : own) {
      seen = std::max(seen, padding(*example));
      break_even =
          std::min(break_even, padding(*example) / example->ratios[set_] / harmless_padding);
    }
    const Box box(own);
    for (const auto* loser : losers_) {
      if (gap(box, *loser) == 1)
        break_even = std::min(break_even, std::sqrt(seen * padding(*loser)));
    }
    return std::max(seen, break_even);
  }

  [[nodiscard]] bool has_largest(const Box& box) const {
    return box.most[TUNER_VOLUME] == all_.most[TUNER_VOLUME];
  }

  // Those in which the loser differs most, and any that is not gradual. A box that has the largest
  // call is to serve all larger ones, so it is bounded from below if that will do.
  [[nodiscard]] std::vector<std::size_t> telling_features(const Box& box,
                                                          const Example& loser) const {
    constexpr double clear_gap = 1.1;
    auto features = options_.features;
    std::erase_if(features, [&](std::size_t feature) {
      return !has_largest(box) || clear_gap * loser.call.features[feature] >= box.least[feature];
    });
    if (features.empty()) features = options_.features;
    double widest = 1;
    for (const auto feature : features) widest = std::max(widest, box.gap(loser, feature));
    std::erase_if(features, [&](std::size_t feature) {
      return box.gap(loser, feature) <= std::sqrt(widest);
    });
    std::ranges::copy_if(options_.features, std::back_inserter(features), [&](std::size_t feature) {
      return !is_gradual(feature) && box.gap(loser, feature) > 1;
    });
    return features;
  }

  // A side is open where the spread ends too, and upwards if the box has the largest call.
  void limit_reach(tuner_condition& condition, const Box& box, double furthest) const {
    for (const auto feature : options_.features) {
      const double factor = is_gradual(feature) ? furthest : 1;
      auto& low = condition.least[feature];
      auto& high = condition.most[feature];
      if (box.least[feature] > reach_below_all * all_.least[feature])
        low = std::max(low, box.least[feature] / factor);
      if (!has_largest(box) && reach_below_all * box.most[feature] < all_.most[feature])
        high = std::min(high > 0 ? high : HUGE_VAL, box.most[feature] * factor);
    }
    for (const std::size_t feature : {TUNER_NARROW, TUNER_VOLUME})
      condition.least[feature] =
          std::max(condition.least[feature], all_.least[feature] / reach_below_all);
  }

  // Nobody knows just where between two examples a set begins to lose. So towards a loser, an
  // example vouches only for values within its own speed-up, and no further than halfway.
  void keep_out(tuner_condition& condition, const Group& own, const Example& loser,
                std::size_t feature) const {
    const Box box(own);
    const double value = loser.call.features[feature];
    double lowest = options_.is_cautious ? box.least[feature] : 0;
    double highest = options_.is_cautious ? box.most[feature] : HUGE_VAL;
    for (const auto* example : is_gradual(feature) ? own : Group()) {
      lowest = std::min(lowest, example->call.features[feature] * example->ratios[set_]);
      highest = std::max(highest, example->call.features[feature] / example->ratios[set_]);
    }
    auto& low = condition.least[feature];
    auto& high = condition.most[feature];
    if (value < box.least[feature]) {
      low = std::max({low, lowest, std::sqrt(value * box.least[feature])});
    } else {
      high = std::min({high > 0 ? high : HUGE_VAL, highest, std::sqrt(value * box.most[feature])});
    }
  }

  // The nearest losers tell best which features matter, so they are kept out first.
  [[nodiscard]] Branch branch_of(const Group& own) const {
    Branch branch{options_.sets[set_], set_};
    auto& condition = branch.condition;
    const Box box(own);
    if (condition.tile[0] != 0) condition.most_padding = padding_limit(own);
    limit_reach(condition, box, reach * reach);  // halfway to a loser beyond that is out of reach
    auto losers = losers_;
    std::ranges::stable_sort(losers, {}, [&](const Example* it) { return gap(box, *it); });
    for (const auto* loser : losers) {
      if (!nearly_holds(condition, loser->call)) continue;
      for (const auto feature : telling_features(box, *loser))
        keep_out(condition, own, *loser, feature);
    }
    limit_reach(condition, box, reach);
    for (const auto feature : options_.features) {  // it takes no layout that it has not seen
      if (feature < TUNER_BY_ROWS) continue;
      if (box.least[feature] > all_.least[feature]) condition.least[feature] = box.least[feature];
      if (box.most[feature] < all_.most[feature]) condition.most[feature] = box.most[feature];
    }
    return branch;
  }

  const BranchOptions& options_;
  std::size_t set_;
  Box all_;
  Group gainers_;
  Group losers_;  // with those at which it gains too little to be trusted
};

// Over the branches so far, if it came before them.
double gain_of(const Branch& branch, const Group& examples, const std::vector<double>& ratios) {
  double gain = 0;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    if (holds(branch.condition, examples[i]->call))
      gain += std::log(ratios[i] / examples[i]->ratios[branch.set]);
  }
  return gain;
}

// A branch that holds every example takes the calls between the others, though it adds no gain at
// any example.
void add_general_branch(std::vector<Branch>& branches, std::vector<Branch> candidates,
                        const Group& examples) {
  const auto is_general = [&](const Branch& branch) {
    return std::ranges::all_of(
        examples, [&](const Example* it) { return holds(branch.condition, it->call); });
  };
  std::erase_if(candidates, std::not_fn(is_general));
  if (candidates.empty() || std::ranges::any_of(branches, is_general)) return;
  const std::vector<double> defaults(examples.size(), 1);
  branches.push_back(std::ranges::max(
      candidates, {}, [&](const Branch& branch) { return gain_of(branch, examples, defaults); }));
}

std::vector<Branch> cover(const std::vector<Example>& examples, const Group& fitted,
                          const BranchOptions& options) {
  std::vector<Branch> candidates;
  for (std::size_t set = 0; set < options.sets.size(); ++set)
    std::ranges::copy(SetLearner(examples, fitted, options, set).branches(),
                      std::back_inserter(candidates));

  if (candidates.empty()) return {};

  // It counts as a gain to serve the calls beyond the largest example.
  auto beyond = *std::ranges::max(
      fitted, {}, [](const Example* it) { return it->call.features[TUNER_VOLUME]; });
  beyond.call.features[TUNER_VOLUME] *= reach * reach;
  auto counted = fitted;
  counted.push_back(&beyond);

  std::vector<Branch> branches;
  std::vector<double> ratios(counted.size(), 1);  // under those
  while (branches.size() < most_branches) {
    std::vector<double> gains;
    for (const auto& candidate : candidates) gains.push_back(gain_of(candidate, counted, ratios));
    const auto best = std::ranges::max_element(gains);
    if (*best < worth_a_branch) break;
    const auto& branch =
        *branches.insert(branches.begin(), *(candidates.begin() + (best - gains.begin())));
    for (std::size_t i = 0; i < counted.size(); ++i) {
      if (holds(branch.condition, counted[i]->call)) ratios[i] = counted[i]->ratios[branch.set];
    }
  }
  if (!branches.empty()) add_general_branch(branches, std::move(candidates), fitted);
  return branches;
}

}  // namespace

std::vector<Branch> fit_branches(const std::vector<Example>& examples,
                                 const BranchOptions& options) {
  Group fitted;
  Group held_out;
  for (const auto& example : examples)
    (example.is_held_out ? held_out : fitted).push_back(&example);
  for (;;) {
    auto branches = cover(examples, fitted, options);
    const auto failed = std::ranges::find_if(held_out, [&](const Example* example) {
      const auto* branch = branch_for(branches, example->call);
      const double ratio = branch != nullptr ? example->ratios[branch->set] : 1;
      return ratio > tolerated_ratio ||
             (!options.is_cautious && ratio > regretted_ratio * std::ranges::min(example->ratios));
    });
    if (failed == held_out.end()) return branches;
    fitted.push_back(*failed);
    held_out.erase(failed);
  }
}

const Branch* branch_for(const std::vector<Branch>& branches, const tuner_call& call) {
  const auto first = std::ranges::find_if(
      branches, [&](const Branch& branch) { return holds(branch.condition, call); });
  return first == branches.end() ? nullptr : &*first;
}

}  // namespace tuner::app
