#include "kernels/clblast/calls/final.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tuner/core/error.hpp"
#include "tuner/measure/race.hpp"

namespace tuner::kernels::calls {
namespace {

constexpr int most_rounds = 9;

// No drift between two turns comes to this much.
constexpr double sure_gain = 0.95;

struct TimedSet {
  Configuration set;
  Indices calls;
  std::vector<Times> rounds_ms;  // for each call of the group
  bool has_failed = false;
};

class Final {
 public:
  // The last pass, which the race leaves time for, is without kept scratch memory.
  Final(JobContext bench, const CallGroup& group, const std::vector<Finalist>& finalists,
        double deadline_s)
      : bench_(bench), group_(group), own_(untimed(group.own, group.all())) {
    std::vector requests{group.own_request(own_.calls)};
    for (const auto& [set, calls] : finalists) {
      sets_.push_back(untimed(set, calls));
      if (!calls.empty()) requests.push_back(group.request(set, calls));
    }
    const auto result = race(bench.runner, requests,
                             {.deadline_s = deadline_s,
                              .max_rounds = most_rounds,
                              .spare_rounds = 1,
                              .plan = requests.front().plan});
    clock_ = result.clock;
    auto entrant = result.entrants.begin();
    take_times(own_, *entrant++);
    if (own_.has_failed) throw JobError("CLBlast's default parameters failed in the final");
    for (auto& set : sets_) {
      if (!set.calls.empty()) take_times(set, *entrant++);
    }
  }

  DispatchTable conclude(double compile_s) {
    bool has_single = !sets_.empty() && !sets_.front().has_failed;
    std::erase_if(sets_, [](const TimedSet& set) { return set.has_failed; });
    drop_what_does_not_pay(compile_s);
    DispatchTable dispatch{.own = group_.own, .compile_s = compile_s};
    if (std::ranges::all_of(group_.all(), [&](std::size_t i) { return best_for(i) == own_path; }))
      sets_.clear();
    has_single = has_single && !sets_.empty();

    for (const auto i : group_.all()) {
      const auto& call = group_.calls[i];
      auto& assigned = dispatch.calls.emplace_back(
          Assignment{call.shape, call.count, best_for(i), median(own_.rounds_ms[i])});
      for (const auto& set : sets_) assigned.times_ms.push_back(ms(set, i));
    }
    for (const auto& set : sets_) {
      dispatch.sets.push_back(set.set);
      add_plain_times(set, dispatch);
    }
    const auto sum = [&](int set) {
      Times times;
      for (const auto& call : dispatch.calls) times.push_back(call.ms_under(set));
      return total(group_, times, group_.all());
    };
    if (has_single && sum(0) < sum(own_path)) dispatch.single_serves = routines_of(group_);
    return dispatch;
  }

 private:
  [[nodiscard]] TimedSet untimed(const Configuration& set, const Indices& calls) const {
    return {set, calls, std::vector<Times>(group_.calls.size())};
  }

  static double ms(const TimedSet& set, std::size_t call) {
    return set.rounds_ms[call].empty() ? 0 : median(set.rounds_ms[call]);
  }

  void take_times(TimedSet& set, const Entrant& entrant) const {
    set.has_failed = entrant.failure.has_value();
    if (entrant.failure)
      bench_.record.add_trial(Purpose::verification, *entrant.failure, bench_.runner.now());
    for (std::size_t i = 0; i < set.calls.size(); ++i)
      set.rounds_ms[set.calls[i]] = entrant.rounds_by_shape[i];
  }

  [[nodiscard]] bool gains(const TimedSet& set, std::size_t call) const {
    const auto& ours = set.rounds_ms[call];
    const auto& own = own_.rounds_ms[call];
    return !ours.empty() && median(ours) < median(own) &&
           (beats(ours, own) || paired_ratio(ours, own) < sure_gain);
  }

  [[nodiscard]] int best_for(std::size_t call, const TimedSet* without = nullptr) const {
    const TimedSet* best = nullptr;
    for (const auto& set : sets_) {
      if (&set != without && gains(set, call) &&
          (best == nullptr || ms(set, call) < ms(*best, call)))
        best = &set;
    }
    return best == nullptr ? own_path : static_cast<int>(best - sets_.data());
  }

  [[nodiscard]] double total_without(const TimedSet* without) const {
    Times times;
    for (const auto i : group_.all()) {
      const int set = best_for(i, without);
      times.push_back(ms(set == own_path ? own_ : sets_[static_cast<std::size_t>(set)], i));
    }
    return total(group_, times, group_.all());
  }

  // The first set takes the place of the library's own compile.
  void drop_what_does_not_pay(double compile_s) {
    for (auto i = sets_.size(); i-- > 1;) {
      const double without = total_without(&sets_[i]);
      if (!pays(group_, without - total_without(nullptr), without, compile_s))
        sets_.erase(sets_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

  void add_plain_times(const TimedSet& set, DispatchTable& dispatch) const {
    auto request = group_.own_request(set.calls);
    request.configuration = set.set;
    // Only the header needs these, and it passes over a set that has none.
    const auto trial = set.calls.empty() ? Trial() : run_all(bench_.runner, {request}).front();
    if (trial.status == Status::wrong_result) {
      bench_.record.add_trial(Purpose::verification, trial, bench_.runner.now());
      throw JobError("a set that had passed its checks gave a wrong result in the final");
    }
    for (auto& call : dispatch.calls) call.plain_ms.push_back(0);
    if (is_failure(trial.status)) return;
    for (std::size_t i = 0; i < trial.measurements.size(); ++i)
      dispatch.calls[set.calls[i]].plain_ms.back() =
          median_ms(trial.measurements[i].samples, clock_);
  }

  JobContext bench_;
  const CallGroup& group_;
  TimedSet own_;
  std::vector<TimedSet> sets_;
  Clock clock_ = Clock::device;
};

}  // namespace

std::vector<std::string> routines_of(const CallGroup& group) {
  std::set<std::string> names;
  for (const auto& call : group.calls) names.insert(form_of(call.shape).routine);
  return {names.begin(), names.end()};
}

DispatchTable hold_final(JobContext bench, const CallGroup& group,
                         const std::vector<Finalist>& finalists, double compile_s,
                         double deadline_s) {
  bench.observer.stage("timing the sets against the library's own");
  return Final(bench, group, finalists, deadline_s).conclude(compile_s);
}

}  // namespace tuner::kernels::calls
