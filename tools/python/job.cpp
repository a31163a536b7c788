#include "tools/python/job.hpp"

#include <cmath>
#include <mutex>
#include <sstream>

#include "tools/app/export/export.hpp"
#include "tools/app/run_once.hpp"
#include "tools/app/tune/tune.hpp"
#include "tools/python/results.hpp"
#include "tuner/core/json.hpp"

namespace tuner::python {

class ProgressRecord final : public Observer {
 public:
  void set_deadline(double deadline_s) override {
    const std::scoped_lock lock(mutex_);
    deadline_s_ = deadline_s;
  }

  void stage(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    stage_ = name;
  }

  void progress(const Progress& progress) override {
    const std::scoped_lock lock(mutex_);
    stage_.clear();
    latest_ = progress;
  }

  [[nodiscard]] Json json() const {
    const std::scoped_lock lock(mutex_);
    return {
        {"stage", stage_},
        {"trials", latest_.trials},
        {"failed", latest_.failed},
        {"best_ms", or_null(latest_.best_ms)},
        {"left_s",
         std::isinf(deadline_s_) ? Json() : Json(std::max(0.0, deadline_s_ - latest_.elapsed_s))}};
  }

 private:
  mutable std::mutex mutex_;
  std::string stage_ = "running the reference";
  Progress latest_;
  double deadline_s_ = HUGE_VAL;
};

namespace {

class RequestFields {
 public:
  explicit RequestFields(const std::string& json) : fields_(Json::parse(json)) {}

  [[nodiscard]] app::Text text(const char* name) const {
    return fields_.contains(name) ? app::Text(fields_.at(name).get<std::string>()) : std::nullopt;
  }

  [[nodiscard]] std::optional<int> count(const char* name, std::int64_t most) const {
    if (!text(name)) return std::nullopt;
    return static_cast<int>(app::parse_integer(name, *text(name), 1, most));
  }

 private:
  Json fields_;
};

// Kernel Tuner's users expect all sets to be tried, and a result however slow their kernel is.
app::SearchSettings search_settings(const RequestFields& fields) {
  app::SearchSettings settings{.evaluations = fields.count("evaluations", app::largest_count),
                               .jobs = fields.count("jobs", app::most_jobs),
                               .runs = fields.count("runs", app::most_runs),
                               .may_stop_early = fields.text("kernel").has_value(),
                               .retry_failed = fields.text("retry_failed").has_value()};
  if (const auto name = fields.text("strategy")) settings.strategy = &find_strategy(*name);
  if (const auto budget = fields.text("budget"))
    settings.budget_s = app::parse_duration("budget", *budget);
  if (const auto fraction = fields.text("fraction")) settings.fraction = std::stod(*fraction);
  if (const auto seed = fields.text("seed"))
    settings.seed = static_cast<std::uint64_t>(
        app::parse_integer("seed", *seed, 0, std::numeric_limits<std::int64_t>::max()));
  if (!fields.text("kernel") && !settings.has_limit()) settings.search_s = app::default_budget_s;
  return settings;
}

}  // namespace

Job::Job(const std::string& program, const std::string& database, app::Text device,
         app::Text platform)
    : progress_(std::make_shared<ProgressRecord>()),
      context_{.program = program,
               .database = database,
               .stop = StopToken(is_stopped_),
               .observer = progress_},
      device_{std::move(device), std::move(platform)} {
  if (device_.means_all()) throw InputError("name one device; 'tuner --device all' tunes on all");
}

std::string Job::progress() const { return dump(progress_->json()); }

std::string Job::tune(const std::optional<Problem>& described, const std::string& request) {
  const RequestFields fields(request);
  app::TuneRequest made;  // GCC 12 frees twice if an initialiser throws
  made.search = search_settings(fields);
  made.device = device_;
  made.problem.kernel = fields.text("kernel");
  if (described) made.problem.described = {*described};
  made.problem.set_precisions(fields.text("precision"));
  made.problem.set_named_sizes(fields.text("sizes"));
  made.problem.set_criterion(fields.text("objective"), fields.text("cold_cache").has_value());
  criterion_ = made.problem.criterion;
  if (made.is_list())
    throw InputError("name one kernel, precision and size; the command tunes lists");
  const auto result = app::tune(context_, made);
  device_ = {std::to_string(result.device.index)};
  const db::Database database(context_.database, db::Access::read);
  return dump(results_json(database, result.summaries.front()));
}

void Job::run(const Problem& described) const { app::run_once(context_, device_, described); }

void Job::write_cache(const Problem& described, const std::string& path) const {
  std::ostringstream unused;
  app::export_results(context_,
                      {.format = "kernel-tuner",
                       .output = path,
                       .problem = {.described = {described}, .criterion = criterion_},
                       .device = device_},
                      unused);
}

}  // namespace tuner::python
