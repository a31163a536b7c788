#include "tuner/job/campaign.hpp"

#include <algorithm>
#include <cmath>
#include <list>

namespace tuner {
namespace {

// Both are parts of a job's share.
constexpr double first_slice = 0.3;
constexpr double later_slice = 0.2;

// Turning to another problem costs each worker its data and its programs.
constexpr double fewest_trials_per_slice = 4;

// A job with this part of the weight that is left would get nearly every slice, so it never pauses.
constexpr double dominant_part = 0.8;

// A search that has stood still may yet gain this much; a larger leap than this does not recur.
constexpr double least_hope = 0.05;
constexpr double most_hope = 0.25;

// Rather than drop a job, a campaign of several overruns by up to this share.
constexpr double grace = 0.05;

double total_weight(const std::vector<ScheduledJob*>& jobs) {
  double sum = 0;
  for (const auto* job : jobs) sum += job->weight();
  return sum;
}

// Jobs that do not depend on each other.
class Stage {
 public:
  // It plans to end by `end_s`, and uses the time up to `deadline_s` rather than drop a job.
  Stage(const Runner& clock, double end_s, double deadline_s)
      : clock_(clock), end_s_(end_s), deadline_s_(deadline_s) {}

  void run(const std::vector<ScheduledJob*>& jobs) {
    double weight_left = total_weight(jobs);
    const double seconds_per_weight = (end_s_ - clock_.now()) / weight_left;
    for (auto* job : jobs) {
      const auto entry = open_.insert(open_.end(), {job});
      // What the earlier ones took beyond their shares comes out of the later ones'.
      const double left_s = std::max(0.0, end_s_ - clock_.now() - others_reserve_s(*entry));
      entry->share_s = job->weight() * std::clamp(seconds_per_weight, 0.0, left_s / weight_left);
      const bool is_dominant = open_.size() == 1 && job->weight() >= dominant_part * weight_left;
      weight_left -= job->weight();
      const bool leaves_some = is_dominant && job != jobs.back() && std::isfinite(end_s_);
      kept_for_later_s_ = leaves_some ? weight_left * seconds_per_weight : 0;
      attempt(entry, [&] { return first_turn(*entry, is_dominant); });
    }
    while (!open_.empty()) spend_what_is_left();
  }

 private:
  struct Entry {
    ScheduledJob* job = nullptr;
    double share_s = 0;
    double searched_s = 0;
  };
  using Place = std::list<Entry>::iterator;

  static std::pair<bool, double> promise(const Entry& entry) {
    const auto outlook = entry.job->outlook();
    const double hope = std::min(least_hope + outlook.recent_gain, most_hope);
    return {outlook.is_shallow, hope * entry.job->weight() / entry.searched_s};
  }

  [[nodiscard]] double others_reserve_s(const Entry& entry) const {
    double sum = 0;
    for (const auto& other : open_) sum += &other == &entry ? 0 : other.job->outlook().reserve_s;
    return sum;
  }

  [[nodiscard]] double end_for(const Entry& entry, double needed_s) const {
    const double others_s = others_reserve_s(entry);
    return std::min(std::max(end_s_ - others_s - kept_for_later_s_, clock_.now() + needed_s),
                    deadline_s_ - others_s);
  }

  void spend_what_is_left() {
    const auto [least, most] = std::ranges::minmax_element(open_, {}, promise);
    const auto outlook = most->job->outlook();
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

  // These three return whether the job stays open. One whose share leaves no room for a second
  // turn is concluded in its first, while the workers still have its programs.
  bool first_turn(Entry& entry, bool is_dominant) {
    auto& job = *entry.job;
    const double share_ends_s = clock_.now() + entry.share_s;
    job.begin(entry.share_s, deadline_s_ - others_reserve_s(entry));
    if (is_dominant) return search(entry, HUGE_VAL) || conclude(entry);
    const auto spare_s = [&] { return share_ends_s - clock_.now() - job.outlook().reserve_s; };
    const double one_each_s = job.outlook().trial_s / 2;
    const double slice_s = std::max(one_each_s, std::min(first_slice * entry.share_s, spare_s()));
    const bool wants_more = search(entry, slice_s);
    return (wants_more && spare_s() > 2 * job.outlook().trial_s) || conclude(entry);
  }

  bool search(Entry& entry, double slice_s) {
    const double began_s = clock_.now();
    const auto outlook = entry.job->outlook();
    // Even a late job gets to try its starting points, if the budget allows at all.
    const double end_s =
        end_for(entry, fewest_trials_per_slice * outlook.trial_s + outlook.reserve_s);
    const bool is_open_ended = std::isinf(slice_s);
    const bool wants_more =
        entry.job->search(end_s, is_open_ended ? std::nullopt : std::optional(began_s + slice_s));
    entry.searched_s += std::max(clock_.now() - began_s, outlook.trial_s);
    return wants_more && !is_open_ended && clock_.now() > began_s;
  }

  bool conclude(Entry& entry) {
    entry.job->conclude(end_for(entry, entry.job->outlook().reserve_s));
    return false;
  }

  void attempt(Place entry, const std::function<bool()>& step) {
    try {
      if (step()) return;
    } catch (const JobError& error) {
      entry->job->give_up(error);
    }
    open_.erase(entry);
  }

  const Runner& clock_;
  double end_s_;
  double deadline_s_;
  double kept_for_later_s_ = 0;  // what a dominant job leaves to those after it
  std::list<Entry> open_;
};

}  // namespace

void run_campaign(const Runner& clock, const std::vector<ScheduledJob*>& jobs, double deadline_s) {
  std::vector<ScheduledJob*> first;
  std::vector<ScheduledJob*> second;
  for (auto* job : jobs) (job->needs_the_others() ? second : first).push_back(job);
  const double latest_s = jobs.size() > 1 ? (1 + grace) * deadline_s : deadline_s;
  if (!first.empty()) {
    const double part = total_weight(first) / total_weight(jobs);
    Stage(clock, clock.now() + part * (deadline_s - clock.now()), latest_s).run(first);
  }
  if (!second.empty()) Stage(clock, deadline_s, latest_s).run(second);
}

}  // namespace tuner
