#include "kernels/clblast/calls/choice.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "kernels/clblast/tables.hpp"

namespace tuner::kernels::calls {
namespace {

constexpr double least_saving = 0.01;

// A call stays on the library's path if the single set is slower, but the set is for unseen shapes
// too. So a loss counts against it, up to this factor.
constexpr double most_counted_loss = 2;

// Among candidates that save the same, such as on a path that no call takes, the all-rounder wins.
constexpr double tie_breaker = 1e-6;

class Picker {
 public:
  Picker(const CallGroup& group, std::span<const Candidate> candidates, const Indices& which)
      : group_(group), candidates_(candidates), which_(which) {}

  // The set that brings the times furthest below those so far.
  [[nodiscard]] std::optional<Pick> best(const Times& so_far) const {
    if (!group_.family().has_paths()) {
      const auto part = best_part(Path::by_threshold, which_, so_far);
      if (!part) return std::nullopt;
      return Pick{candidates_[part->candidate].set, candidates_[part->candidate].ms, {*part}};
    }
    std::optional<Pick> best;
    for (const auto threshold : thresholds()) {
      auto pick = joined(threshold, so_far);
      if (pick && (!best || left(pick->ms, which_, so_far) < left(best->ms, which_, so_far)))
        best = std::move(pick);
    }
    return best;
  }

  [[nodiscard]] double left(const Times& ms, const Indices& calls, const Times& so_far) const {
    double sum = 0;
    for (const auto i : calls) sum += group_.calls[i].weight * std::min(ms[i], so_far[i]);
    return sum;
  }

 private:
  [[nodiscard]] std::optional<Part> best_part(Path path, const Indices& calls,
                                              const Times& so_far) const {
    std::optional<std::size_t> best;
    double least = HUGE_VAL;
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      const auto& candidate = candidates_[i];
      if (candidate.path != path || candidate.ms.empty() || !candidate.may_win) continue;
      const double sum =
          left(candidate.ms, calls, so_far) + tie_breaker * total(group_, candidate.ms, which_);
      if (sum >= least) continue;
      least = sum;
      best = i;
    }
    return best ? std::optional(Part{*best, calls}) : std::nullopt;
  }

  // One for each way to part the calls, and as near to the library's own as that allows.
  [[nodiscard]] std::set<std::int64_t> thresholds() const {
    std::set<std::int64_t> roots;
    for (const auto i : which_)
      roots.insert(
          static_cast<std::int64_t>(std::cbrt(product_of(group_.calls[i].shape).volume() + 0.5)));
    const auto own = integer(group_.own, clblast::threshold_name);
    std::set<std::int64_t> all;
    std::int64_t below = 0;
    for (const auto root : roots) all.insert(std::clamp(own, std::exchange(below, root + 1), root));
    all.insert(std::max(own, below));
    return all;
  }

  // A path that has no candidate keeps the library's parameters, and gains nothing.
  [[nodiscard]] std::optional<Pick> joined(std::int64_t threshold, const Times& so_far) const {
    Indices below;
    Indices above;
    for (const auto i : which_) {
      const auto& shape = group_.calls[i].shape;
      const bool is_direct =
          !is_always_indirect(shape) && product_of(shape).is_below(static_cast<double>(threshold));
      (is_direct ? below : above).push_back(i);
    }
    Pick pick{group_.own, Times(so_far.size(), HUGE_VAL)};
    for (const auto& part :
         {best_part(Path::indirect, above, so_far), best_part(Path::direct, below, so_far)}) {
      if (!part) continue;
      const auto& candidate = candidates_[part->candidate];
      pick.set = candidate.path == Path::indirect
                     ? candidate.set
                     : clblast::with_table(pick.set, "XgemmDirect",
                                           clblast::by_table(candidate.set).at("XgemmDirect"));
      for (const auto i : part->calls) pick.ms[i] = candidate.ms[i];
      pick.parts.push_back(*part);
    }
    pick.set[clblast::threshold_name] = threshold;
    return pick.parts.empty() ? std::nullopt : std::optional(pick);
  }

  const CallGroup& group_;
  std::span<const Candidate> candidates_;
  const Indices& which_;
};

}  // namespace

double total(const CallGroup& group, const Times& ms, const Indices& which) {
  double sum = 0;
  for (const auto i : which) sum += group.calls[i].weight * ms[i];
  return sum;
}

bool pays(const CallGroup& group, double saved, double of_total, double compile_s) {
  return saved > least_saving * of_total && (!group.has_counts || saved > compile_s * 1000);
}

std::vector<Pick> pick_sets(const CallGroup& group, std::span<const Candidate> candidates,
                            const Indices& which, int most, double compile_s) {
  const Picker picker(group, candidates, which);
  Times so_far;
  for (const auto& call : group.calls) so_far.push_back(most_counted_loss * call.own_ms);
  std::vector<Pick> picks;
  while (std::ssize(picks) < most) {
    auto pick = picker.best(so_far);
    if (!pick) break;
    const double before = total(group, so_far, which);
    if (!picks.empty() &&
        !pays(group, before - picker.left(pick->ms, which, so_far), before, compile_s))
      break;
    for (const auto i : which)
      so_far[i] = std::min({so_far[i], pick->ms[i], group.calls[i].own_ms});
    picks.push_back(std::move(*pick));
  }
  for (auto& pick : picks) {
    const auto has_better = [&](std::size_t i) {
      return &*std::ranges::min_element(picks, {},
                                        [&](const Pick& other) { return other.ms[i]; }) != &pick;
    };
    for (auto& part : pick.parts) std::erase_if(part.calls, has_better);
  }
  return picks;
}

}  // namespace tuner::kernels::calls
