#include "kernels/clblast/calls/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/checks.hpp"
#include "kernels/clblast/calls/final.hpp"
#include "kernels/clblast/tables.hpp"
#include "tuner/core/log.hpp"

namespace tuner::kernels::calls {
namespace {

constexpr std::size_t most_sampled = 24;

// Shares of what is left of the search, in the order of the rounds.
constexpr double first_look = 0.12;
constexpr double second_look = 0.16;
constexpr double helper_share = 0.08;
constexpr double first_refinement = 0.5;

// A path or a set that is not within this factor of the best, at any call, gets no more time.
constexpr double within_reach = 1.5;

constexpr int most_confirmations = 3;
constexpr int most_attempts = 3;

// What the checks and the final take.
constexpr double awkward_builds = 3;
constexpr double direct_forms = 4;
constexpr double own_passes = 4;
constexpr double set_passes = 14;
constexpr double most_reserved_share = 0.5;
constexpr double wind_down_s = 1;

// Before the first trial, these stand in for what the search will find.
constexpr double fewest_trials = 2;  // for each worker
constexpr double usual_gain = 2;

// The calls that weigh most, without any that would take far more of each trial than it weighs.
Indices sample_of(const CallGroup& group, double budget_s) {
  constexpr double long_call_share = 0.01;
  constexpr double out_of_proportion = 4;
  const auto weight = [&](std::size_t i) { return group.calls[i].weight * group.calls[i].own_ms; };
  double all_weight = 0;
  double all_ms = 0;
  for (const auto i : group.all()) {
    all_weight += weight(i);
    all_ms += group.calls[i].own_ms;
  }
  auto sample = group.all();
  std::erase_if(sample, [&](std::size_t i) {
    const double ms = group.calls[i].own_ms;
    return ms / 1000 > long_call_share * budget_s &&
           ms / all_ms > out_of_proportion * weight(i) / all_weight;
  });
  std::ranges::stable_sort(sample, std::greater(),
                           [&](std::size_t i) { return static_cast<float>(weight(i)); });
  sample.resize(std::min(sample.size(), most_sampled));
  return sample;
}

// A CPU driver compiles each kernel at its first launch; a GPU's compiles them all at once.
double whole_builds(const CallGroup& group) {
  return group.device.is_cpu() || !group.family().has_paths() ? 1.5 : 4;
}

// What the sets that are likely to win take.
struct Pace {
  double build_s = 0;
  double direct_build_s = 0;  // of one of the direct kernel's forms
  double pass_s = 0;          // over all calls
};

double compile_s(const CallGroup& group, const Pace& pace) {
  return std::max(group.own_build_s, whole_builds(group) * pace.build_s);
}

// What the checks take. Those at awkward shapes are for a set that is to serve other shapes too.
double checks_s(const CallGroup& group, const Pace& pace, double sets, double workers) {
  const double each_s = compile_s(group, pace);
  const auto routines = static_cast<double>(routines_of(group).size());
  const double direct_s = group.family().has_paths() ? direct_forms * pace.direct_build_s : 0;
  const double all_s = sets * each_s + routines * (direct_s + awkward_builds * pace.build_s);

  // One worker builds all forms of the direct kernel, and may begin after another check.
  return std::max(each_s + direct_s, all_s / workers);
}

double final_s(const CallGroup& group, const Pace& pace) {
  return group.own_build_s + own_passes * group.own_pass_s + set_passes * pace.pass_s;
}

double closing_s(const CallGroup& group, const Pace& pace, double sets, double workers) {
  return checks_s(group, pace, sets, workers) + final_s(group, pace);
}

class GroupTuning {
 public:
  GroupTuning(JobContext bench, const CallGroup& group, const GroupJob& job)
      : bench_(bench),
        group_(group),
        job_(job),
        budget_s_(job.deadline_s - bench.runner.now()),
        sample_(sample_of(group, budget_s_)),
        explorer_(bench, group, sample_, job.how),
        base_(job.base) {}

  GroupResult run() && {
    group_.family().has_paths() ? survey_paths() : survey_kernels();
    refine(first_refinement);
    refine(1);
    explorer_.finish(search_deadline_s() + wind_down_s);
    confirm();
    GroupResult result;
    const bool may_serve_others = has_time_for_awkward_shapes();
    const auto finalists = checked_finalists(may_serve_others, result.rejected);
    result.dispatch =
        hold_final(bench_, group_, finalists, compile_s(), job_.deadline_s - wind_down_s);
    if (!may_serve_others && !std::exchange(result.dispatch.single_serves, {}).empty())
      log::info(
          "The budget left no time to check the sets at other shapes, so only these calls get "
          "them.");
    result.tally = explorer_.tally();
    if (result.dispatch.sets.empty()) {
      const double again_s =
          2 * (bench_.runner.now() + least_time_s(group_, bench_.runner.capacity()));
      result.shortfall = shortfall(result.tally, StopReason::budget, again_s);
    }
    return result;
  }

 private:
  [[nodiscard]] Pace pace() const {
    const double unsampled =
        static_cast<double>(group_.calls.size()) / static_cast<double>(sample_.size());
    Pace pace{explorer_.usual_build_s(), group_.own_build_s / whole_builds(group_),
              unsampled * explorer_.least_pass_s()};
    for (const auto path : {Path::direct, Path::indirect, Path::by_threshold}) {
      const auto* leader = explorer_.leader(path, sample_);
      if (leader == nullptr || (path != Path::by_threshold && hopes_of(path).empty())) continue;
      pace.build_s = std::max(pace.build_s, leader->build_s);
      if (path == Path::direct)
        pace.direct_build_s = std::max(pace.direct_build_s, leader->build_s);
    }
    return pace;
  }

  [[nodiscard]] double compile_s() const { return calls::compile_s(group_, pace()); }

  // As many as can be checked in a fair share of the time, and at least one.
  [[nodiscard]] int most_sets() const {
    int sets = std::min(job_.most_sets, static_cast<int>(group_.calls.size()));
    while (sets > 1 && closing_s(group_, pace(), sets, bench_.runner.capacity()) >
                           most_reserved_share * budget_s_)
      --sets;
    return sets;
  }

  [[nodiscard]] double reserve_s() const {
    return closing_s(group_, pace(), most_sets(), bench_.runner.capacity());
  }

  [[nodiscard]] double search_deadline_s() const {
    return job_.deadline_s - wind_down_s - reserve_s();
  }

  [[nodiscard]] std::vector<Pick> picks() const {
    return pick_sets(group_, explorer_.candidates(), sample_, most_sets(), compile_s());
  }

  void search(const std::string& kernel, const Configuration& base, Indices calls, double share) {
    std::erase_if(calls, [&](std::size_t i) { return !may_launch(group_.calls[i].shape, kernel); });
    if (calls.empty()) return;
    const double now_s = bench_.runner.now();
    const double trials = job_.evaluations
                              ? std::ceil(share * (*job_.evaluations - explorer_.begun()))
                              : std::numeric_limits<int>::max();
    explorer_.search({kernel, base, std::move(calls), now_s + share * (search_deadline_s() - now_s),
                      static_cast<int>(trials)});
  }

  // The best set that is known for these calls on this path, with the best helpers.
  [[nodiscard]] Configuration best_set(Path path, const Indices& calls) const {
    const auto* leader = explorer_.leader(path, calls);
    if (leader == nullptr) return on_path(base_, path);
    if (path != Path::indirect) return leader->set;
    return on_path(clblast::with_table(base_, "Xgemm", clblast::by_table(leader->set).at("Xgemm")),
                   path);
  }

  // The calls at which this path is within reach of the other.
  [[nodiscard]] Indices hopes_of(Path path) const {
    auto calls = sample_;
    std::erase_if(calls, [&](std::size_t i) {
      const auto* own = explorer_.leader(path, {i});
      const auto* other =
          explorer_.leader(path == Path::direct ? Path::indirect : Path::direct, {i});
      return own != nullptr && other != nullptr && own->ms[i] > within_reach * other->ms[i];
    });
    return calls;
  }

  void survey_paths() {
    explorer_.time_sets({on_path(base_, Path::indirect), on_path(base_, Path::direct)});
    search("xgemm", on_path(base_, Path::indirect), sample_, first_look);
    search("xgemm_direct", on_path(base_, Path::direct), sample_, first_look);
    for (const char* helper : {"padtranspose", "pad"}) {
      const auto calls = hopes_of(Path::indirect);
      search(helper, best_set(Path::indirect, calls), calls, helper_share);
      const auto* leader = explorer_.leader(Path::indirect, calls);
      if (leader != nullptr && !calls.empty()) base_ = leader->set;
    }
    search("xgemm", on_path(base_, Path::indirect), hopes_of(Path::indirect), second_look);
    search("xgemm_direct", on_path(job_.base, Path::direct), hopes_of(Path::direct), second_look);
  }

  void survey_kernels() {
    explorer_.time_sets({base_});
    const auto& kernels = group_.family().kernels;
    for (const auto& kernel : kernels) {
      search(kernel, best_set(Path::by_threshold, sample_), sample_,
             first_refinement / static_cast<double>(kernels.size()));
    }
  }

  // Each part of each set gets a search for its own calls, as long as they weigh.
  void refine(double share) {
    struct Task {
      std::string kernel;
      Path path;
      Indices calls;
      double weight;
    };
    std::vector<Task> tasks;
    double weight_left = 0;
    for (const auto& pick : picks()) {
      for (const auto& [candidate, calls] : pick.parts) {
        const auto path = explorer_.candidates()[candidate].path;
        for (const auto& kernel : group_.family().kernels) {
          const bool is_off_path =
              path != Path::by_threshold && (path == Path::direct) != (kernel == "xgemm_direct");
          if (is_off_path || calls.empty()) continue;
          weight_left +=
              tasks.emplace_back(Task{kernel, path, calls, total(group_, pick.ms, calls)}).weight;
        }
      }
    }
    weight_left /= share;
    for (const auto& [kernel, path, calls, weight] : tasks) {
      const auto base = best_set(path, calls);
      if (std::ranges::count(explorer_.candidates(), base, &Candidate::set) == 0)
        explorer_.time_sets({base});
      search(kernel, base, calls, std::min(1.0, weight / weight_left));
      weight_left -= weight;
    }
  }

  // The best of many timings is often a lucky one.
  void confirm() {
    const double deadline_s = search_deadline_s() + reserve_s() / 4;
    for (int i = 0; i < most_confirmations && bench_.runner.now() < deadline_s; ++i) {
      std::vector<Configuration> sets;
      for (const auto& pick : picks()) {
        for (const auto& part : pick.parts) {
          const auto& candidate = explorer_.candidates()[part.candidate];
          if (candidate.timings == 1 && !part.calls.empty() &&
              std::ranges::count(sets, candidate.set) == 0)
            sets.push_back(candidate.set);
        }
      }
      explorer_.time_sets(sets);
      explorer_.finish(job_.deadline_s);
    }
  }

  // The single set is timed at all calls; another only where it may be the best.
  [[nodiscard]] Indices calls_for(const Pick& pick, const std::vector<Pick>& all) const {
    constexpr double may_be_best = 1.1;
    auto calls = group_.all();
    std::erase_if(calls, [&](std::size_t i) {
      if (group_.is_hopeless(pick.set, i)) return true;
      if (&pick == all.data() || std::ranges::count(sample_, i) == 0) return false;
      return std::ranges::any_of(
          all, [&](const Pick& other) { return pick.ms[i] > may_be_best * other.ms[i]; });
    });
    return calls;
  }

  // A late leader can take far longer to compile than those that the plan went by.
  [[nodiscard]] bool has_time_for_awkward_shapes() const {
    constexpr double overrun = 0.05;
    return bench_.runner.now() + reserve_s() <= job_.deadline_s + overrun * budget_s_;
  }

  std::vector<Finalist> checked_finalists(bool with_awkward_shapes, std::vector<Trial>& rejected) {
    bench_.observer.stage("checking the sets in the unchanged library");
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      const auto all = picks();
      std::vector<Finalist> finalists;
      std::vector<Claim> claims;
      for (const auto& pick : all) {
        finalists.push_back({pick.set, calls_for(pick, all)});
        claims.push_back({pick.set, group_.own_request(finalists.back().calls).shapes});
      }
      if (!claims.empty() && with_awkward_shapes) claims.front().serves = routines_of(group_);
      const auto before = rejected.size();
      const auto verdicts = check_claims(bench_.runner, group_.problem, claims,
                                         Fidelity::whole_source, {.run_s = group_.limits.run_s});
      for (std::size_t i = 0; i < verdicts.size(); ++i) {
        bench_.record.add_trial(Purpose::verification, verdicts[i], bench_.runner.now());
        if (!is_failure(verdicts[i].status)) continue;
        rejected.push_back(verdicts[i]);
        for (const auto& part : all[i].parts) explorer_.ban(part.candidate);
      }
      if (rejected.size() == before) return finalists;
    }
    return {};
  }

  JobContext bench_;
  const CallGroup& group_;
  const GroupJob& job_;
  double budget_s_;
  Indices sample_;
  Explorer explorer_;
  Configuration base_;
};

}  // namespace

double least_time_s(const CallGroup& group, int workers) {
  const double build_s = group.own_build_s / whole_builds(group);
  const Pace pace{build_s, build_s, group.own_pass_s / usual_gain};
  return fewest_trials * (pace.build_s + group.own_pass_s) + closing_s(group, pace, 1, workers) +
         wind_down_s;
}

GroupResult tune_group(JobContext bench, const CallGroup& group, const GroupJob& job) {
  return GroupTuning(bench, group, job).run();
}

}  // namespace tuner::kernels::calls
