#include "tools/app/tune/family_job.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/executor.hpp"
#include "tools/app/dispatch/safe_sets.hpp"
#include "tools/app/selection.hpp"

namespace tuner::app {

namespace calls = kernels::calls;

FamilyJob::FamilyJob(SharedResources& shared, SearchSettings settings, calls::FamilyCalls calls)
    : TuneJob(shared, std::move(settings), calls.problem),
      calls_(std::move(calls)),
      family_(calls::family_of(problem_)),
      device_(shared.session.subject().device) {}

Job FamilyJob::begin_job(const std::vector<std::string>& kernels_of_base) {
  const auto& installation = shared_.session.installation();
  auto job = calls::family_job(calls_, device_, installation.current);
  job.may_overrun = !settings_.is_budget_given;
  for (const auto& name : kernels_of_base) {
    const db::Subject here{device_, installation.software,
                           calls::stock_problem(name, problem_.precision)};
    for (const auto& winner : db::winners(shared_.database(), name)) {
      if (!winner.verified || !winner.spread || winner.source || !winner.subject.is_same_as(here))
        continue;
      const auto& kernel = kernels::find_kernel(name);
      const auto& set = winner.standing.configuration;
      const auto own = kernels::clblast::by_table(installation.current)[kernel.info().table];
      if (kernel.lasting_defects(set, own).empty())
        job.base = kernels::clblast::with_table(job.base, kernel.info().table, set);
    }
  }
  earlier_ = db::dispatch_tables(shared_.database());
  std::erase_if(earlier_, [&](const db::StoredTable& stored) {
    const auto& problem = stored.subject.problem;
    return !belongs_to(stored, device_) || problem.precision != problem_.precision ||
           problem.arguments.at("family") != Value(family_.name) || !unknown_part(stored).empty() ||
           !known_fault(stored).empty();
  });
  return job;
}

KernelRun& FamilyJob::add_run(const std::string& kernel, const SearchSettings& settings) {
  return runs_.emplace_back(shared_, calls::stock_problem(kernel, problem_.precision), settings);
}

// The sets of the latest table are tried first.
Part& FamilyJob::add_part(Job& job, KernelRun& run, double share_s) {
  const auto& info = run.kernel().info();
  std::vector<Configuration> sets;
  for (const auto& set :
       earlier_.empty() ? std::vector<Configuration>() : earlier_.front().dispatch.sets) {
    auto values = kernels::clblast::by_table(set)[info.table];
    if (values != run.summary.current) sets.push_back(std::move(values));
  }
  auto& part = job.parts.emplace_back(run.part(share_s, sets));
  calls::place_part(part, info.name, job, device_);
  return part;
}

const std::map<Configuration, Costs>& FamilyJob::plain_times(
    const std::vector<Finalist>& finalists) {
  auto fresh = finalists;
  std::erase_if(fresh,
                [&](const Finalist& finalist) { return plain_ms_.contains(finalist.set()); });
  plain_ms_.merge(calls::plain_times(shared_.with(store()), tuning_->job(), fresh));
  return plain_ms_;
}

DispatchTable FamilyJob::completed(DispatchTable table) {
  auto chosen = tuning_->finalists();
  std::erase_if(chosen,
                [&](const Finalist& it) { return std::ranges::count(table.sets, it.set()) == 0; });
  const auto& plain_ms = plain_times(chosen);
  for (auto& call : table.calls) {
    const auto& shapes = calls_.domain.shapes;
    const auto i = std::ranges::find(shapes, call.shape, &WeightedShape::shape) - shapes.begin();
    for (std::size_t set = 0; set < table.sets.size(); ++set) {
      const double ms = plain_ms.at(table.sets[set]).at(static_cast<std::size_t>(i));
      call.plain_ms[set] = std::isinf(ms) ? 0 : ms;
    }
  }
  table.switch_ms =
      value_or(shared_.session.installation().facts, kernels::clblast::switch_fact, 0.0);
  return table;
}

db::RunRecord& FamilyJob::record() {
  if (!record_) {
    record_.emplace(shared_.database(),
                    db::RunInfo{"tune", shared_.session.subject(), settings_.stored()});
  }
  return *record_;
}

void FamilyJob::close() {
  for (auto& run : runs_) run.close();
  record_.reset();
}

}  // namespace tuner::app
