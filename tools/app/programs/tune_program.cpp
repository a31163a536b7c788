#include "tools/app/programs/tune_program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/run_record.hpp"
#include "tools/app/programs/capture.hpp"
#include "tools/app/programs/local_sizes.hpp"
#include "tuner/core/clock.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/log.hpp"

namespace tuner::app {
namespace {

namespace fs = std::filesystem;
using Agreement = Capture::Agreement;

constexpr double usual_search_s = 20;  // for each launch

void require_only_a_program(const TuneRequest& tuning) {
  const auto& problem = tuning.problem;
  const auto& search = tuning.search;
  if (problem.kernel || tuning.workload || !problem.sizes.empty() || !problem.named_sizes.empty() ||
      !problem.precisions.empty())
    throw InputError(
        "a program names its own kernels and sizes; give either it, or --kernel or --workload");
  if (tuning.output || tuning.exports_unrestricted() || tuning.device.means_all() ||
      search.starts_file || search.joins_other_searches())
    throw InputError(
        "--output, --for-upstream, --unrestricted, --device all, --starts and --shard do not go "
        "with a program");
}

struct CapturedLaunch {
  TunedLaunch* launch;
  Capture capture;
};

class ProgramTuner {
 public:
  ProgramTuner(const Context& context, const TuneRequest& tuning, int parts)
      : context_(context), tuning_(tuning), parts_left_(parts) {}

  void tune_launches(const std::string& device_name, std::vector<CapturedLaunch> captured) {
    const auto parts = static_cast<int>(captured.size());
    search(device_name, captured, Agreement::same_bits, share_for(parts));
    // A kernel with atomics may not repeat its output exactly, so it is tried again with a
    // tolerance.
    std::erase_if(captured, [](const CapturedLaunch& each) {
      return each.launch->summary || !each.capture.has_atomics();
    });
    if (!captured.empty()) search(device_name, captured, Agreement::usual_checks, share_for(parts));
    parts_left_ -= parts;
  }

  WorkloadSummary tune_calls(const std::string& file) {
    auto request = share_for(parts_left_);
    request.workload = file;
    return tune(context_, request).workload.value();
  }

 private:
  [[nodiscard]] TuneRequest share_for(int parts) const {
    auto request = tuning_;
    if (auto& budget_s = request.search.budget_s)
      budget_s = std::max(1.0, (*budget_s - (uptime_s() - began_s_)) * parts / parts_left_);
    return request;
  }

  [[nodiscard]] Device device_named(const std::string& name) const {
    const auto& choice = tuning_.device;
    for (const auto& device :
         choice.device ? std::vector{choice.resolve(context_)} : choice.all(context_)) {
      if (trimmed(device.name) == name) return device;
    }
    throw JobError("it runs on " + name + ", which is not among the devices to tune");
  }

  void search(const std::string& device_name, const std::vector<CapturedLaunch>& captured,
              Agreement agreement, TuneRequest request) const {
    std::vector<TunedLaunch*> opened;
    for (const auto& [launch, capture] : captured) {
      try {
        request.problem.described.push_back(capture.problem(agreement));
        launch->has_tolerance = agreement == Agreement::usual_checks;
        opened.push_back(launch);
      } catch (const InputError& error) {
        launch->why_kept = error.what();
      }
    }
    if (opened.empty()) return;
    request.most_sets.reset();
    request.search.space = "wide";
    if (!request.search.has_limit()) request.search.search_s = usual_search_s;
    try {
      request.device = {std::to_string(device_named(device_name).index)};
      for (auto& summary : tune(context_, request).summaries) {
        const auto& all = request.problem.described;
        const auto place =
            std::ranges::find(all, summary.subject.problem.arguments, &Problem::arguments) -
            all.begin();
        adopt(*opened.at(static_cast<std::size_t>(place)), std::move(summary));
      }
    } catch (const JobError& error) {
      for (auto* launch : opened) {
        launch->why_kept = error.what();
        launch->lacked_time = dynamic_cast<const BudgetError*>(&error) != nullptr;
      }
    }
  }

  static void adopt(TunedLaunch& launch, Summary summary) {
    launch.lacked_time = summary.lacked_time;
    if (summary.error) {
      launch.why_kept = *summary.error;
      return;
    }
    const auto& result = summary.result;
    launch.why_kept =
        result.shortfall.empty()
            ? why_not_applied(result.best, result.baseline ? std::optional(result.baseline->time_ms)
                                                           : std::nullopt)
            : result.shortfall;
    summary.subject.problem.user_kernel.reset();  // which holds the data
    launch.summary = std::move(summary);
  }

  const Context& context_;
  const TuneRequest& tuning_;
  int parts_left_;  // of the budget: one for each launch, and some for CLBlast
  double began_s_ = uptime_s();
};

void tune_traced(const Context& context, const TuneRequest& tuning, const fs::path& staging,
                 const Text& calls, ProgramSummary& summary) {
  constexpr int parts_for_clblast = 3;
  for (const auto* activity : summary.profile.heaviest()) summary.launches.push_back({*activity});
  std::map<std::string, std::vector<CapturedLaunch>> by_device;
  int parts = calls ? parts_for_clblast : 0;
  for (auto& launch : summary.launches) {
    try {
      Capture capture(staging, launch.activity);
      by_device[launch.activity.device].push_back({&launch, std::move(capture)});
      ++parts;
    } catch (const JobError& error) {
      launch.why_kept = error.what();
    }
  }
  ProgramTuner tuner(context, tuning, parts);
  for (auto& [device, captured] : by_device) tuner.tune_launches(device, std::move(captured));
  try {
    if (calls) summary.workload = tuner.tune_calls(*calls);
  } catch (const JobError& error) {
    summary.workload_error = error.what();
  }
}

// As a failed check, so that `run` leaves them alone.
void withdraw(const Context& context, std::vector<TunedLaunch>& launches) {
  db::Database database(context.database, db::Access::write);
  for (auto& launch : launches) {
    if (!launch.why_kept.empty()) continue;
    launch.why_kept = "with these local sizes the program printed something else, or failed";
    db::RunRecord(database, {.command = "verify", .subject = launch.summary->subject})
        .add_trial(
            Purpose::verification,
            {launch.summary->result.best.configuration, Status::wrong_result, launch.why_kept}, 0);
  }
}

}  // namespace

double TunedLaunch::speedup() const {
  return why_kept.empty() ? summary->result.baseline->time_ms / summary->result.best.time_ms : 1;
}

double ProgramSummary::saved_s() const {
  double saved_ms = 0;
  for (const auto& launch : launches)
    saved_ms += launch.activity.total_ms * (1 - 1 / launch.speedup());
  return saved_ms / 1000;
}

ProgramSummary tune_program(const Context& context, const ProgramRequest& request) {
  require_only_a_program(request.tuning);
  const TemporaryFile staging;
  fs::create_directory(staging.path());
  const auto calls = (staging.path() / "calls.csv").string();
  auto traced = trace_for_tuning(context, {request.program, request.output, calls}, staging.path());
  const auto& failure = traced.ending.failure;
  if (traced.profile.heaviest().empty() && traced.clblast_calls == 0)
    throw JobError("there is nothing to tune, since no kernel was seen" +
                   (failure.empty() ? "" : "; the program failed: " + failure));
  if (!failure.empty())
    log::warning("the program failed ({}); what it launched until then is tuned.", failure);

  ProgramSummary summary{std::move(traced.profile)};
  tune_traced(context, request.tuning, staging.path(),
              traced.clblast_calls > 0 ? Text(calls) : std::nullopt, summary);
  const bool applies_any =
      summary.workload || std::ranges::any_of(summary.launches, [](const TunedLaunch& each) {
        return each.why_kept.empty();
      });
  if (!applies_any || request.reruns == 0 || !failure.empty()) return summary;
  try {
    summary.timing = time_program(context, request.program, request.reruns);
  } catch (const JobError& error) {
    log::info("Note: the program is not timed, since {}.", error.what());
  }
  // CLBlast's results may differ by rounding, and so may those of a kernel that was held to the
  // usual checks.
  const bool must_be_identical =
      traced.clblast_calls == 0 &&
      std::ranges::none_of(summary.launches, [](const TunedLaunch& each) {
        return each.why_kept.empty() && each.has_tolerance;
      });
  if (summary.timing && summary.timing->differs_when_tuned &&
      (must_be_identical || summary.timing->runs == 0)) {
    withdraw(context, summary.launches);
    summary.timing.reset();
  }
  return summary;
}

}  // namespace tuner::app
