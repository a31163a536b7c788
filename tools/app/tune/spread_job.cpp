#include "tools/app/tune/spread_job.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/checks.hpp"
#include "kernels/clblast/calls/gemm_single.hpp"
#include "kernels/clblast/tables.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/dispatch/table_rules.hpp"
#include "tools/app/tune/family_job.hpp"
#include "tools/app/tune/part_store.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

using kernels::clblast::by_table;
using kernels::clblast::Path;
using kernels::clblast::threshold_parameter;

constexpr int most_sets_of_a_spread = 5;

// The direct kernel gets this much of xgemm's time and evaluations, if it was not asked for.
constexpr int evaluations_per_companion = 4;

const std::string threshold_kernel = "gemm_routine";

// Adds the first set of another table of the same calls.
void append(DispatchTable& table, const DispatchTable& other) {
  table.sets.push_back(other.sets.front());
  for (auto& call : table.calls) {
    const auto& same = *std::ranges::find(other.calls, call.shape, &Assignment::shape);
    call.times_ms.push_back(same.times_ms.front());
    call.plain_ms.push_back(same.plain_ms.front());
  }
}

// It stores what concerns the family as a whole. A set that fails is marked in its kernel's run
// too.
class SpreadJob final : public FamilyJob, private TrialStore {
 public:
  SpreadJob(SharedResources& shared, const SearchSettings& settings,
            kernels::calls::FamilyCalls calls, std::vector<std::string> asked_for)
      : FamilyJob(shared, settings, std::move(calls)), asked_for_(std::move(asked_for)) {
    for (const auto& name : family_.kernels) {
      auto& run = add_run(name, is_asked_for(name) ? settings : companion_settings());
      run.summary.is_companion = !is_asked_for(name);
      members_.push_back({&run});
    }
    if (is_asked_for(threshold_kernel)) add_run(threshold_kernel, settings);
  }

  [[nodiscard]] double weight() const override {
    double sum = 0;
    for (const auto& name : asked_for_)
      sum += kernels::find_kernel(name).info().weight_on(shared_.session.subject().device);
    return sum;
  }

  [[nodiscard]] bool needs_the_others() const override { return !family_.helpers.empty(); }

 private:
  struct Member {
    KernelRun* run;
    std::optional<std::size_t> part;  // if it is searched
    std::optional<PartStore> store;

    // Its single winner, and the one that meets its restriction; null for the defaults.
    const Finalist* winner = nullptr;
    const Finalist* restricted = nullptr;

    [[nodiscard]] const std::string& name() const { return run->kernel().name(); }
    [[nodiscard]] const std::string& table() const { return run->kernel().info().table; }
    [[nodiscard]] Configuration values(const Configuration& set) const {
      return by_table(set).at(table());
    }
    [[nodiscard]] Path path() const {
      if (table().starts_with("Xgemm")) return table() == "Xgemm" ? Path::indirect : Path::direct;
      return Path::by_threshold;
    }
  };

  [[nodiscard]] bool is_asked_for(const std::string& kernel) const {
    return std::ranges::count(asked_for_, kernel) > 0;
  }

  // Gemm's threshold needs a tuned kernel on either side, unless the user says what to try.
  [[nodiscard]] bool is_searched(const Member& member) const {
    return is_asked_for(member.name()) ||
           (member.path() == Path::direct && kernels::is_built_in_space(settings_.space) &&
            !settings_.starts_file && !settings_.fraction &&
            settings_.evaluations.value_or(evaluations_per_companion) >= evaluations_per_companion);
  }

  [[nodiscard]] SearchSettings companion_settings() const {
    auto settings = settings_;
    if (!kernels::is_built_in_space(settings.space)) settings.space = SearchSettings().space;
    settings.starts_file.reset();
    if (settings.evaluations) *settings.evaluations /= evaluations_per_companion;
    return settings;
  }

  std::optional<Job> describe(double share_s, double /*deadline_s*/) override {
    const auto installation = shared_.session.installation();
    auto tables = by_table(installation.current);
    for (auto& run : runs_) run.load(installation.software, tables.at(run.kernel().info().table));
    auto in_base = family_.helpers;
    std::erase(in_base, threshold_kernel);
    for (const auto& member : members_) {
      if (!family_.has_paths() && !is_searched(member)) in_base.push_back(member.name());
    }
    auto job = begin_job(in_base);
    stored_ = begin_job(family_.kernels).base;
    job.most_sets = most_sets_of_a_spread;
    job.checks = [this](const Claim& claim) { return checks(claim); };
    if (family_.has_paths())
      job.choose_singles = [this](const auto& finalists, const auto&) {
        return choose_gemm(finalists);
      };
    for (auto& run : runs_) {
      run.probe_for_fault({.problem = problem_, .configuration = job.baseline},
                          std::bind_front(kernels::calls::shape_in_family, run.kernel().name()));
    }
    for (auto& member : members_) enter(job, member, share_s);
    if (!family_.has_paths()) job.extra_finalists.push_back(stored_);
    if (!earlier_tables().empty() &&
        earlier_tables().front().subject.is_same_as(shared_.session.subject()))
      std::ranges::copy(earlier_tables().front().dispatch.sets,
                        std::back_inserter(job.extra_finalists));
    log::info("Tuning {} in precision {} over {} shapes of {}, on {}", join(asked_for_),
              number(problem_.precision),
              calls_.domain.size() - static_cast<std::size_t>(std::ranges::count(
                                         calls_.domain.shapes, 0, &WeightedShape::weight)),
              family_.name, device_.name);
    return job;
  }

  void enter(Job& job, Member& member, double share_s) {
    auto& run = *member.run;
    const auto add_finalist = [&](const Configuration& values) {
      job.extra_finalists.push_back(kernels::clblast::on_path(
          kernels::clblast::with_table(job.base, member.table(), values), member.path()));
    };
    // On a GPU, a default kernel may win on the other side of the threshold. A CPU would take too
    // long to find out.
    const auto stored = member.values(stored_);
    if (family_.has_paths() && stored != run.summary.current) add_finalist(stored);
    if (family_.has_paths() && !device_.is_cpu()) add_finalist(run.summary.current);
    if (!is_searched(member)) return;
    for (const auto& values : run.winners_of_job()) add_finalist(values);
    member.part = job.parts.size();
    auto& part = add_part(job, run, share_s);
    if (!is_asked_for(member.name()))
      part.weight = job.parts.front().weight / evaluations_per_companion;
    part.store = &member.store.emplace(run.record(), member.name(), job, part);
    if (!run.summary.remark.empty()) log::info("{}", run.summary.remark);
  }

  // Whether the set is its single winner's, as opposed to another kernel's alone.
  [[nodiscard]] bool concerns(const Member& member, const Configuration& set) const {
    if (family_.has_paths()) return member.path() == kernels::clblast::path_of(set);
    return is_searched(member) || member.values(set) != member.values(stored_);
  }

  [[nodiscard]] std::vector<Check> checks(const Claim& claim) const {
    if (!claim.is_single)
      return kernels::calls::checks_for(claim.set, {}, kernels::calls::routines_of(calls_.domain));
    std::vector<Check> all;
    for (const auto& member : members_) {
      if (!concerns(member, claim.set)) continue;
      const bool is_default = member.values(claim.set) == member.run->summary.current;
      for (auto& check : kernels::calls::in_family(member.name(), member.run->plan().checks)) {
        if (!check.is_sibling || !is_default) all.push_back(std::move(check));
      }
    }
    // The two kernels of Gemm and their threshold together.
    if (all.empty())
      all.push_back({.shapes = {parse_assignments("routine=gemm m=130 n=130 k=130 layout=row")}});
    return all;
  }

  // Of a winner, or of the defaults in its place.
  [[nodiscard]] Configuration claim_of(const Member& member, const Finalist* finalist) const {
    if (finalist != nullptr) return finalist->set();
    return kernels::clblast::on_path(tuning_->job().baseline, member.path());
  }

  // A kernel that was not asked for gets a new result only if the old one no longer holds. Xgemm's
  // has the threshold.
  [[nodiscard]] bool gets_result(const Member& member) const {
    return is_searched(member) ||
           member.values(claim_of(member, member.winner)) != member.values(stored_) ||
           member.table() == "Xgemm";
  }

  std::vector<Configuration> choose_gemm(const std::vector<Finalist>& finalists) {
    auto& indirect = members_.front();
    const auto& conditions = indirect.run->summary.restriction;
    SetFilter allows;
    if (!conditions.empty())
      allows = [&](const Configuration& set) { return kernels::meets(set, conditions); };
    gemm_ = kernels::calls::choose_gemm_single(tuning_->job(), finalists, plain_times(finalists),
                                               allows);
    indirect.winner = gemm_->indirect;
    indirect.restricted = gemm_->restricted;
    members_.back().winner = members_.back().restricted = gemm_->direct;
    std::vector<Configuration> sets;
    for (const auto& member : members_) {
      if (gets_result(member)) sets.push_back(claim_of(member, member.winner));
    }
    if (indirect.restricted != nullptr) sets.push_back(indirect.restricted->set());
    const auto& together = gemm_->table.sets.front();
    if (is_asked_for(threshold_kernel) || together != tuning_->job().base) sets.push_back(together);
    return sets;
  }

  void finish(double deadline_s) override {
    const auto result = tuning_->conclude(deadline_s);
    const auto& finalists = tuning_->finalists();
    const auto find = [&](const Configuration& set) {
      const auto found = std::ranges::find(finalists, set, &Finalist::set);
      return found == finalists.end() ? nullptr : &*found;
    };
    baseline_ = find(tuning_->job().baseline);
    auto single = DispatchTable();
    if (family_.has_paths()) {
      choose_gemm(finalists);
      single = gemm_->table;
    } else {
      const auto* winner = result.best.is_baseline ? nullptr : find(result.best.configuration);
      for (auto& member : members_) member.winner = member.restricted = winner;
      single = table_of(tuning_->job(), baseline_,
                        winner != nullptr ? std::vector{winner} : std::vector<const Finalist*>());
    }
    auto table = completed(*result.table);
    if (family_.has_paths() && single.sets.front() != tuning_->job().base) append(table, single);
    if (!table.sets.empty()) table.single_serves = kernels::calls::routines_of(calls_.domain);
    assign_by_branches(table);
    for (auto& member : members_) {
      if (gets_result(member)) store_winner(member, result, single);
    }
    if (is_asked_for(threshold_kernel)) store_threshold(runs_.back(), single);
    record().add_table(table);
    for (auto& run : runs_) run.summary.dispatch = table;
  }

  // At the kernel's default size.
  [[nodiscard]] Standing standing(const Member& member, const Finalist* finalist) const {
    const auto& current = member.run->summary.current;
    if (finalist == nullptr || (baseline_ != nullptr && member.values(finalist->set()) == current))
      finalist = baseline_;
    if (finalist == nullptr)
      throw JobError("CLBlast's default parameters fail for " + member.name());
    const auto shape = std::ranges::find(family_.kernels, member.name()) - family_.kernels.begin();
    auto found = standing_of(tuning_->job(), *finalist, static_cast<std::size_t>(shape));
    found.configuration = member.values(found.configuration);
    found.is_baseline = found.configuration == current;
    return found;
  }

  void store_winner(Member& member, const TuningResult& of_family, const DispatchTable& single) {
    auto& summary = member.run->summary;
    auto& record = member.run->record();
    const auto prefix = member.table() + ".";
    auto& result = summary.result = {.best = standing(member, member.winner),
                                     .restricted = standing(member, member.restricted),
                                     .baseline_failure = of_family.baseline_failure,
                                     .table = single,
                                     .stop_reason = of_family.stop_reason,
                                     .search_ended_s = of_family.search_ended_s};
    if (baseline_ != nullptr) result.baseline = standing(member, nullptr);
    if (member.part) result.tally = tuning_->tally(*member.part);
    result.tally.starved_s = of_family.tally.starved_s;
    if (result.best.is_baseline) result.shortfall = of_family.shortfall;
    for (const auto& trial : of_family.rejected) {
      if (concerns(member, trial.configuration))
        result.rejected.push_back(narrowed(trial, member.name(), prefix));
    }
    std::vector<Standing> standings;
    for (const auto& each : {std::optional(result.best), result.restricted, result.baseline}) {
      if (each && std::ranges::count(standings, each->configuration, &Standing::configuration) == 0)
        standings.push_back(*each);
    }
    const double now_s = shared_.session.pool().now();
    record.add_trial(Purpose::baseline, narrowed(tuning_->baseline(), member.name(), prefix),
                     now_s);
    record.add_final(standings);
    for (const auto* finalist : std::set{member.winner, member.restricted}) {
      const auto verdict = passed_.find(claim_of(member, finalist));
      if (verdict != passed_.end())
        record.add_trial(Purpose::verification, narrowed(verdict->second, member.name(), prefix),
                         now_s);
    }
    if (member.table() == "Xgemm") record.add_threshold(summary.threshold.emplace(threshold()));
    record.add_table(single);
  }

  [[nodiscard]] Threshold threshold() const {
    return {.parameter = threshold_parameter,
            .before = integer(tuning_->job().baseline, kernels::clblast::threshold_name),
            .after = gemm_->threshold,
            .winner_is_used = true,
            .ladder = gemm_->ladder};
  }

  // Its times are the geometric means over the spread.
  void store_threshold(KernelRun& run, const DispatchTable& single) {
    const auto& found = run.summary.threshold.emplace(threshold());
    const auto at = [&](std::int64_t size, int set) {
      double logs = 0;
      for (const auto& call : single.calls) logs += std::log(call.ms_under(set));
      const double ms = std::exp(logs / static_cast<double>(single.calls.size()));
      return Standing{{{threshold_parameter, size}},
                      size == found.before,
                      Clock::host,
                      ms,
                      0,
                      {{.host_ms = ms}}};
    };
    auto& result = run.summary.result = {.best = at(found.after, 0), .table = single};
    std::vector standings{result.best};
    result.baseline = result.best.is_baseline || baseline_ == nullptr
                          ? result.best
                          : at(found.before, default_set);
    if (!result.best.is_baseline && baseline_ != nullptr) standings.push_back(*result.baseline);
    result.stop_reason = StopReason::exhausted;
    auto verdict = passed_.at(single.sets.front());
    verdict.configuration = result.best.configuration;
    run.record().add_final(standings);
    run.record().add_trial(Purpose::verification, verdict, shared_.session.pool().now());
    run.record().add_threshold(found);
    run.record().add_table(single);
  }

  [[nodiscard]] std::vector<Summary> results() const override {
    std::vector<Summary> all;
    for (const auto& run : runs_) {
      if (!run.summary.is_companion || run.summary.result.table) all.push_back(run.summary);
    }
    return all;
  }

  [[nodiscard]] Problem named_problem() const override { return runs_.front().problem(); }
  TrialStore& store() override { return *this; }
  std::vector<Trial> earlier_trials() override { return {}; }
  std::optional<Configuration> earlier_winner() override { return std::nullopt; }
  void note_launch(const Configuration& /*set*/) override {}
  void add_final(const std::vector<Standing>& /*standings*/) override {}

  void add_trial(Purpose purpose, const Trial& trial, double at_s) override {
    record().add_trial(purpose, trial, at_s);
    if (!is_failure(trial.status)) {
      if (purpose == Purpose::verification) passed_[trial.configuration] = trial;
      return;
    }
    for (auto& member : members_) {
      if (member.store && purpose != Purpose::baseline &&
          member.store->whole_set(member.values(trial.configuration)) == trial.configuration &&
          member.values(trial.configuration) != member.run->summary.current)
        member.store->add_trial(purpose, trial, at_s);
    }
  }

  std::vector<std::string> asked_for_;
  std::list<Member> members_;  // as the family lists them
  Configuration stored_;       // the defaults, with its kernels' winners over the spread
  std::optional<kernels::calls::GemmSingle> gemm_;
  const Finalist* baseline_ = nullptr;
  std::map<Configuration, Trial> passed_;  // the last verification of each
};

}  // namespace

std::unique_ptr<TuneJob> spread_job(SharedResources& shared, const SearchSettings& settings,
                                    kernels::calls::FamilyCalls calls,
                                    std::vector<std::string> kernels) {
  return std::make_unique<SpreadJob>(shared, settings, std::move(calls), std::move(kernels));
}

}  // namespace tuner::app
