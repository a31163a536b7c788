// What each kernel that is tuned has for itself: its space, its run in the database and its
// summary.
#pragma once

#include "kernels/kernel.hpp"
#include "tools/app/session.hpp"
#include "tools/app/tune/search_settings.hpp"
#include "tools/app/tune/summary.hpp"
#include "tuner/space/constrained_space.hpp"

namespace tuner::app {

// What the jobs of one request share.
struct SharedResources {
  Session& session;
  const Context& context;
  double survey_s = 0;  // which no budget is charged for
  std::unique_ptr<db::Database> opened;

  // Opened only once the input has been read, so that nothing is stored for a bad one.
  db::Database& database();

  [[nodiscard]] JobContext with(TrialStore& store) const {
    return {session.pool(), store, *context.observer};
  }
};

class KernelRun {
 public:
  KernelRun(SharedResources& shared, Problem problem, SearchSettings settings);
  KernelRun(const KernelRun&) = delete;
  KernelRun& operator=(const KernelRun&) = delete;

  [[nodiscard]] const kernels::Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const Problem& problem() const { return summary.subject.problem; }
  [[nodiscard]] kernels::Plan plan() const;

  // Reads the space and the starting points. Throws InputError, or JobError if the space is empty.
  void load(const Software& software, const Configuration& current);

  // Settles the summary's restriction. `as_shape` turns a change of the kernel's timed call into a
  // shape of the request's problem.
  void probe_for_fault(Request request, const std::function<Shape(Shape)>& as_shape);

  // Without its shapes. It refers to this. `sets` are tried before the other starting points.
  [[nodiscard]] Part part(double share_s, std::vector<Configuration> sets = {});

  [[nodiscard]] std::optional<Configuration> first_start() const;

  // Of the shards, for the final of a divided search.
  [[nodiscard]] std::vector<Configuration> winners_of_job() const;

  db::RunRecord& record();  // begins the run
  void close() { record_.reset(); }

  Summary summary;

 private:
  void require_candidates() const;
  [[nodiscard]] std::optional<int> evaluations() const;

  SharedResources& shared_;
  SearchSettings settings_;
  const kernels::Kernel& kernel_;
  std::optional<bool> has_fault_;  // the library, by the kernel's probe
  std::unique_ptr<ConstrainedSpace> space_;
  std::vector<Configuration> starts_;
  std::uint64_t strategies_made_ = 0;
  std::optional<db::RunRecord> record_;
};

}  // namespace tuner::app
