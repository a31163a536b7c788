#include "tools/app/tune/kernel_job.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "kernels/spec/checks/input_set.hpp"
#include "kernels/spec/checks/reference.hpp"
#include "tools/app/dispatch/substitutes.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/tune/failed_kernel.hpp"
#include "tuner/core/log.hpp"

namespace tuner::app {
namespace {

constexpr double wind_down_s = 1;  // for a last timing to end, and the workers to exit
constexpr double unbudgeted_follow_up_s = 20;
constexpr double unbudgeted_sweep_s = 120;

void note_reference(Summary& summary, const NamedValues& facts) {
  const auto fact = [&](const char* name) { return value_or<std::string>(facts, name, ""); };
  summary.reference = fact(kernels::spec::reference_fact);
  summary.reference_account = fact(kernels::spec::account_fact);
  summary.checked_sizes = fact(kernels::spec::sizes_fact);
  std::istringstream warnings(fact(kernels::spec::warnings_fact));
  for (std::string line; std::getline(warnings, line);) summary.check_warnings.push_back(line);
}

void note_errors(Summary& summary) {
  auto& all = summary.largest_errors;
  for (const auto& [shape, largest] : summary.result.errors) {
    const auto inputs = kernels::spec::InputSet(shape).description();
    auto same = std::ranges::find(all, inputs, [](const auto& each) { return each.first; });
    if (same == all.end()) same = all.emplace(same, inputs, largest);
    same->second = std::max(same->second, largest);
  }
}

class KernelJob final : public TuneJob {
 public:
  KernelJob(SharedResources& shared, const SearchSettings& settings, const Problem& problem,
            bool settles_threshold)
      : TuneJob(shared, settings, problem),
        settles_threshold_(settles_threshold),
        run_(shared, problem, settings) {}

  [[nodiscard]] double weight() const override {
    return run_.kernel().info().weight_on(run_.summary.subject.device);
  }
  [[nodiscard]] bool needs_the_others() const override {
    return !run_.kernel().info().prerequisites.empty();
  }

 private:
  std::optional<Job> describe(double share_s, double deadline_s) override {
    auto& session = shared_.session;
    const auto& device = session.subject().device;
    if (needs_the_others())
      session.turn_to(problem_ = with_companions(problem_, device, shared_.database()));
    run_.summary.subject.problem = problem_;
    const auto [software, current, facts] = session.installation();
    run_.load(software, current);
    note_reference(run_.summary, facts);
    run_.probe_for_fault({.problem = problem_, .configuration = current}, std::identity());
    run_.record();
    log::info("Tuning {} on {}", to_text(problem_), device.name);
    if (!run_.summary.remark.empty()) log::info("{}", run_.summary.remark);
    share_s_ = share_s;
    if (run_.kernel().info().method != kernels::Method::sweep) return job(share_s);
    if (session.pool().now() >= deadline_s)
      throw BudgetError("the budget is too short here; give a larger --budget");
    return std::nullopt;
  }

  Job job(double share_s) {
    const auto plan = run_.plan();
    Job job{.problem = problem_,
            .baseline = run_.summary.current,
            .most_sets = plan.most_sets,
            .checks = [plan](const Claim& claim) { return plan.checks_of(claim.set); },
            .verifies_leaders = plan.verifies_leaders,
            .table_check = plan.verification};
    job.extra_finalists = run_.winners_of_job();  // GCC 12 frees twice if an initialiser throws
    job.trial_checks = [plan](const Configuration& set) {
      auto shapes = plan.trial_checks;
      std::erase_if(shapes, [&](const Shape& shape) { return !plan.can_serve(set, shape); });
      return shapes;
    };
    if (settles_threshold_) job.afterwards = plan.afterwards;
    if (!plan.shapes.empty()) {
      job.domain.shapes = plan.shapes;
      job.can_serve = [plan](const Configuration& set, std::size_t i) {
        return plan.can_serve(set, plan.shapes[i].shape);
      };
    } else if (problem_.covers_spread) {
      std::ranges::copy(run_.kernel().spread(problem_, run_.summary.subject.device),
                        std::back_inserter(job.domain.shapes));
      if (job.domain.size() > 1) job.must_not_lose = job.domain.all();
    }
    job.parts.emplace_back(run_.part(share_s)).cover(job.domain);
    return job;
  }

  void finish(double deadline_s) override {
    auto& summary = run_.summary;
    if (!tuning_) {
      const double end_s = std::min(deadline_s, shared_.session.pool().now() + share_s_);
      auto outcome = run_.kernel().sweep(context(end_s, unbudgeted_sweep_s), settings_.evaluations);
      summary.result = std::move(outcome.result);
      summary.threshold = std::move(outcome.threshold);
    } else {
      const auto& facts = shared_.session.installation().facts;
      if (const auto places = facts.find(kernels::spec::stand_in_fact); places != facts.end())
        require_credible_stand_in(shared_.database(), summary, tuning_->job(),
                                  to_text(places->second), tuning_->has_tried_all());
      summary.result = tuning_->conclude(deadline_s);
      if (tuning_->job().most_sets > 0) summary.dispatch = summary.result.table = table();
      if (settles_threshold_) settle_threshold(context(deadline_s, unbudgeted_follow_up_s));
    }
    if (summary.threshold) run_.record().add_threshold(*summary.threshold);
    if (summary.result.table) run_.record().add_table(*summary.result.table);
    if (summary.reference.empty()) return;
    note_errors(summary);
    std::ranges::copy(summary.result.checks_left_out, std::back_inserter(summary.check_warnings));
    summary.suspects = find_suspects(db::stored_trials(shared_.database(), summary.subject));
  }

  // Its first set is the winner, even if that is the baseline.
  [[nodiscard]] DispatchTable table() const {
    const auto& result = run_.summary.result;
    const auto& finalists = tuning_->finalists();
    std::vector chosen{&*std::ranges::find(finalists, result.best.configuration, &Finalist::set)};
    const Finalist* baseline = nullptr;
    for (const auto& finalist : finalists) {
      if (finalist.set() == tuning_->job().baseline) baseline = &finalist;
      if (&finalist != chosen.front() && result.table &&
          std::ranges::count(result.table->sets, finalist.set()) > 0)
        chosen.push_back(&finalist);
    }
    auto made = table_of(tuning_->job(), baseline, chosen);
    for (auto& call : made.calls) {
      if (Objective(problem_).is_time() && call.set == default_set &&
          call.ms_under(0) <= call.default_ms)
        call.set = 0;
    }
    for (auto& call : made.calls) {
      if (call.shape.contains("routine")) call.set = native_set_for(made, call.shape);
    }
    return made;
  }

  kernels::KernelContext context(double end_s, double unbudgeted_s) {
    if (std::isinf(end_s)) end_s = shared_.session.pool().now() + unbudgeted_s;
    return {shared_.with(store()), run_.summary.subject.device, problem_,
            shared_.session.installation(), end_s - wind_down_s};
  }

  // The winner stands without one.
  void settle_threshold(const kernels::KernelContext& with) try {
    run_.summary.threshold =
        run_.kernel().settle_threshold(with, run_.summary.result.best.configuration);
  } catch (const BudgetError&) {
    run_.summary.remark =
        "The budget left no time to settle the threshold, so Gemm may bypass the winner at this "
        "size; the same command goes on from here.";
  }

  TrialStore& store() override { return run_.record(); }
  void close() override { run_.close(); }
  [[nodiscard]] std::vector<Summary> results() const override { return {run_.summary}; }

  bool settles_threshold_;
  KernelRun run_;
  double share_s_ = 0;
};

}  // namespace

std::unique_ptr<TuneJob> kernel_job(SharedResources& shared, const SearchSettings& settings,
                                    const Problem& problem, bool settles_threshold) {
  return std::make_unique<KernelJob>(shared, settings, problem, settles_threshold);
}

}  // namespace tuner::app
