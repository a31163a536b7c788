// Whole calls of one family of routines: what tuning a workload and tuning over a spread share.
#pragma once

#include <list>

#include "kernels/clblast/calls/family_plan.hpp"
#include "tools/app/tune/tune_job.hpp"

namespace tuner::app {

class FamilyJob : public TuneJob {
 protected:
  FamilyJob(SharedResources& shared, SearchSettings settings, kernels::calls::FamilyCalls calls);

  // Without parts. Its base has the winners that are stored for these kernels.
  [[nodiscard]] Job begin_job(const std::vector<std::string>& kernels_of_base);

  KernelRun& add_run(const std::string& kernel, const SearchSettings& settings);
  Part& add_part(Job& job, KernelRun& run, double share_s);

  // For this device, the latest first.
  [[nodiscard]] const std::vector<db::StoredTable>& earlier_tables() const { return earlier_; }

  // Of the finalists without kept scratch memory. Each is timed once.
  const std::map<Configuration, Costs>& plain_times(const std::vector<Finalist>& finalists);

  // Of the search's result, with what the engine does not know.
  DispatchTable completed(DispatchTable table);

  db::RunRecord& record();  // the family's own run
  void close() override;

  kernels::calls::FamilyCalls calls_;
  const kernels::calls::Family& family_;
  const Device device_;
  std::list<KernelRun> runs_;

 private:
  std::vector<db::StoredTable> earlier_;
  std::map<Configuration, Costs> plain_ms_;
  std::optional<db::RunRecord> record_;
};

}  // namespace tuner::app
