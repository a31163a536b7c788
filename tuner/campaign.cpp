#include "tuner/campaign.hpp"

#include <algorithm>
#include <cmath>
#include <list>

namespace tuner {
namespace {

// Both are parts of an errand's share.
constexpr double first_slice = 0.3;
constexpr double later_slice = 0.2;

// Turning to another problem costs each worker its data and its programs.
constexpr double fewest_trials_per_slice = 4;

// A search that has stood still may yet gain this much; a larger leap than this does not recur.
constexpr double least_hope = 0.05;
constexpr double most_hope = 0.25;

// If the others' checks have outlasted their estimates, the last errands may overrun by this share.
constexpr double grace = 0.05;

double total_weight(const std::vector<Errand*>& errands) {
  double sum = 0;
  for (const auto* errand : errands) sum += errand->weight();
  return sum;
}

// Errands that do not depend on each other.
class Stage {
 public:
  // It plans to end by `end_s`, and uses the time up to `deadline_s` rather than drop an errand.
  Stage(const Runner& clock, double end_s, double deadline_s)
      : clock_(clock), end_s_(end_s), deadline_s_(deadline_s) {}

  void run(const std::vector<Errand*>& errands) {
    const double seconds_per_weight = (end_s_ - clock_.now()) / total_weight(errands);
    for (auto* errand : errands) {
      const auto entry =
          open_.insert(open_.end(), {errand, std::max(0.0, errand->weight() * seconds_per_weight)});
      attempt(entry, [&] {
        errand->begin(entry->share_s, deadline_s_ - others_reserve_s(*entry));
        const bool is_last = errand == errands.back() && open_.size() == 1;
        return search(*entry, is_last ? HUGE_VAL : first_slice * entry->share_s) ||
               conclude(*entry);
      });
    }
    while (!open_.empty()) spend_what_is_left();
  }

 private:
  struct Entry {
    Errand* errand = nullptr;
    double share_s = 0;
    double searched_s = 0;
  };
  using Place = std::list<Entry>::iterator;

  static double promise(const Entry& entry) {
    const double hope = std::min(least_hope + entry.errand->outlook().recent_gain, most_hope);
    return hope * entry.errand->weight() / entry.searched_s;
  }

  [[nodiscard]] double others_reserve_s(const Entry& entry) const {
    double sum = 0;
    for (const auto& other : open_) sum += &other == &entry ? 0 : other.errand->outlook().reserve_s;
    return sum;
  }

  [[nodiscard]] double end_for(const Entry& entry, double needed_s) const {
    const double others_s = others_reserve_s(entry);
    return std::min(std::max(end_s_ - others_s, clock_.now() + needed_s), deadline_s_ - others_s);
  }

  void spend_what_is_left() {
    const auto [least, most] = std::ranges::minmax_element(open_, {}, promise);
    const auto outlook = most->errand->outlook();
    const double spare_s = end_s_ - clock_.now() - others_reserve_s(*most) - outlook.reserve_s;
    const double least_slice_s = fewest_trials_per_slice * outlook.trial_s;
    if (spare_s < least_slice_s) {
      attempt(least, [&, &entry = *least] { return conclude(entry); });
    } else {
      const double slice_s =
          open_.size() == 1 ? HUGE_VAL : std::max(least_slice_s, later_slice * most->share_s);
      attempt(most, [&, &entry = *most] { return search(entry, slice_s) || conclude(entry); });
    }
  }

  // These two return whether the errand stays open.
  bool search(Entry& entry, double slice_s) {
    const double began_s = clock_.now();
    const auto outlook = entry.errand->outlook();
    // Even a late errand gets to try its starting points, if the budget allows at all.
    const double end_s =
        end_for(entry, fewest_trials_per_slice * outlook.trial_s + outlook.reserve_s);
    const bool is_open_ended = std::isinf(slice_s);
    const bool wants_more = entry.errand->search(
        end_s, is_open_ended ? std::nullopt : std::optional(began_s + slice_s));
    entry.searched_s += std::max(clock_.now() - began_s, outlook.trial_s);
    return wants_more && !is_open_ended && clock_.now() > began_s;
  }

  bool conclude(Entry& entry) {
    entry.errand->conclude(end_for(entry, entry.errand->outlook().reserve_s));
    return false;
  }

  void attempt(Place entry, const std::function<bool()>& step) {
    try {
      if (step()) return;
    } catch (const JobError& error) {
      entry->errand->give_up(error);
    }
    open_.erase(entry);
  }

  const Runner& clock_;
  double end_s_;
  double deadline_s_;
  std::list<Entry> open_;
};

}  // namespace

void run_campaign(const Runner& clock, const std::vector<Errand*>& errands, double deadline_s) {
  std::vector<Errand*> first;
  std::vector<Errand*> second;
  for (auto* errand : errands) (errand->needs_the_others() ? second : first).push_back(errand);
  if (!first.empty()) {
    const double part = total_weight(first) / total_weight(errands);
    Stage(clock, clock.now() + part * (deadline_s - clock.now()), deadline_s).run(first);
  }
  if (!second.empty()) Stage(clock, deadline_s, (1 + grace) * deadline_s).run(second);
}

}  // namespace tuner
