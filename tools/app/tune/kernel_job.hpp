// One problem of a request, from its baseline to its stored winner.
#pragma once

#include <filesystem>

#include "kernels/kernel.hpp"
#include "tools/app/session.hpp"
#include "tools/app/tune/search_settings.hpp"
#include "tools/app/tune/summary.hpp"
#include "tuner/job/campaign.hpp"
#include "tuner/job/tuning.hpp"
#include "tuner/space/constrained_space.hpp"

namespace tuner::app {

// What the jobs of one request share.
struct SharedResources {
  const SearchSettings& settings;
  Session& session;
  const Context& context;
  double survey_s = 0;  // which no budget is charged for
  std::unique_ptr<db::Database> opened;

  // Opened only once the input has been read, so that nothing is stored for a bad one.
  db::Database& database();
};

class KernelJob final : public ScheduledJob {
 public:
  // `settles_threshold` is false where a sweep will do that better.
  KernelJob(SharedResources& shared, Problem problem, bool settles_threshold);

  // Times all that the stock tuner times on every device, and has no right time stored.
  void survey_stock_space();

  [[nodiscard]] double weight() const override { return kernel_.info().weight; }
  [[nodiscard]] bool needs_the_others() const override {
    return !kernel_.info().prerequisites.empty();
  }
  void begin(double share_s, double deadline_s) override;
  bool search(double deadline_s, std::optional<double> pause_s) override;
  [[nodiscard]] Outlook outlook() const override;
  void conclude(double deadline_s) override;
  void give_up(const JobError& error) override;

  [[nodiscard]] const Summary& summary() const { return summary_; }

 private:
  class Turn;

  void require_candidates() const;
  [[nodiscard]] std::vector<Point> warm_start(std::vector<Configuration> starts,
                                              const Exclusion& exclusion);
  void probe_for_fault();
  [[nodiscard]] std::optional<Restriction> restriction(const std::vector<Point>& starts,
                                                       double share_s) const;
  void settle_threshold(const kernels::KernelContext& with);
  [[nodiscard]] Job job(double share_s) const;
  [[nodiscard]] std::vector<Configuration> winners_of_job(const std::string& name) const;
  [[nodiscard]] NamedValues stored_settings() const;

  SharedResources& shared_;
  const SearchSettings& settings_;
  const kernels::Kernel& kernel_;
  bool settles_threshold_;
  double share_s_ = 0;  // of a sweep
  Summary summary_;
  Installation installation_;
  std::optional<bool> has_fault_;  // the library, by the kernel's probe
  std::unique_ptr<ConstrainedSpace> space_;
  std::optional<db::RunRecord> record_;
  std::optional<Tuning> tuning_;
};

}  // namespace tuner::app
