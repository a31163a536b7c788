#include "kernels/clblast/calls/final.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tuner/core/error.hpp"

namespace tuner::kernels::calls {
namespace {

constexpr int fewest_rounds = 3;
constexpr int most_rounds = 9;

// No drift between two turns comes to this much.
constexpr double sure_gain = 0.95;

struct Entrant {
  Request request;
  Indices calls;
  std::vector<std::vector<double>> rounds_ms;  // for each call of the group
  bool has_failed = false;
};

class Final {
 public:
  Final(JobContext bench, const CallGroup& group, const std::vector<Finalist>& finalists)
      : bench_(bench), group_(group), own_(entrant(group.own_request(group.all()), group.all())) {
    for (const auto& [set, calls] : finalists)
      sets_.push_back(entrant(group.request(set, calls), calls));
  }

  void race(double deadline_s) {
    auto& runner = bench_.runner;
    double round_s = 0;
    for (int round = 0; round < most_rounds; ++round) {
      // The last pass is without kept scratch memory.
      if (round >= fewest_rounds && runner.now() + 2 * round_s > deadline_s) break;
      const double began_s = runner.now();
      take_turn(own_);
      if (own_.has_failed) throw JobError("the library's own parameters failed in the final");
      for (auto& set : sets_) take_turn(set);
      round_s = runner.now() - began_s;
    }
  }

  DispatchTable conclude(double compile_s) {
    bool has_single = !sets_.empty() && !sets_.front().has_failed;
    std::erase_if(sets_, [](const Entrant& set) { return set.has_failed; });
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
      dispatch.sets.push_back(set.request.configuration);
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
  [[nodiscard]] Entrant entrant(Request request, Indices calls) const {
    return {std::move(request), std::move(calls), std::vector<Times>(group_.calls.size())};
  }

  static double ms(const Entrant& set, std::size_t call) {
    return set.rounds_ms[call].empty() ? 0 : median(set.rounds_ms[call]);
  }

  void take_turn(Entrant& entrant) const {
    if (entrant.has_failed || entrant.calls.empty()) return;
    const auto trial = run_all(bench_.runner, {entrant.request}).front();
    entrant.has_failed = is_failure(trial.status);
    if (entrant.has_failed)
      bench_.record.add_trial(Purpose::verification, trial, bench_.runner.now());
    add_round(entrant, trial);
  }

  static void add_round(Entrant& entrant, const Trial& trial) {
    for (std::size_t i = 0; i < trial.measurements.size(); ++i)
      entrant.rounds_ms[entrant.calls[i]].push_back(median_ms(trial.measurements[i].samples));
  }

  [[nodiscard]] bool gains(const Entrant& set, std::size_t call) const {
    const auto& ours = set.rounds_ms[call];
    const auto& own = own_.rounds_ms[call];
    return !ours.empty() && median(ours) < median(own) &&
           (beats(ours, own) || paired_ratio(ours, own) < sure_gain);
  }

  [[nodiscard]] int best_for(std::size_t call, const Entrant* without = nullptr) const {
    const Entrant* best = nullptr;
    for (const auto& set : sets_) {
      if (&set != without && gains(set, call) &&
          (best == nullptr || ms(set, call) < ms(*best, call)))
        best = &set;
    }
    return best == nullptr ? own_path : static_cast<int>(best - sets_.data());
  }

  [[nodiscard]] double total_without(const Entrant* without) const {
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

  void add_plain_times(const Entrant& set, DispatchTable& dispatch) const {
    auto plain = entrant(group_.own_request(set.calls), set.calls);
    plain.request.configuration = set.request.configuration;
    // Only the header needs these, and it passes over a set that has none.
    const auto trial =
        plain.calls.empty() ? Trial() : run_all(bench_.runner, {plain.request}).front();
    if (trial.status == Status::wrong_result) {
      bench_.record.add_trial(Purpose::verification, trial, bench_.runner.now());
      throw JobError("a set that had passed its checks gave a wrong result in the final");
    }
    if (!is_failure(trial.status)) add_round(plain, trial);
    for (const auto i : group_.all()) dispatch.calls[i].plain_ms.push_back(ms(plain, i));
  }

  JobContext bench_;
  const CallGroup& group_;
  Entrant own_;
  std::vector<Entrant> sets_;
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
  Final final(bench, group, finalists);
  final.race(deadline_s);
  return final.conclude(compile_s);
}

}  // namespace tuner::kernels::calls
