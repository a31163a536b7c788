#include "tools/serve/jobs.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <set>
#include <thread>

#include "db/run_record.hpp"
#include "tools/serve/exchange.hpp"
#include "tools/serve/job_request.hpp"
#include "tools/serve/limits.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::service {
namespace {

namespace fs = std::filesystem;

constexpr int file_version = 1;
constexpr std::chrono::milliseconds tick(50);
constexpr double stop_limit_s = 5;

std::string now() {
  timespec time{};
  std::timespec_get(&time, TIME_UTC);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(time.tv_sec), time.tv_nsec / 1'000'000);
}

// Of the summary of one kernel, or a list of them.
std::string causes_in(const Json& result) {
  std::vector<std::string> causes;
  for (const auto& summary : result.is_array() ? result : Json::array({result})) {
    for (const auto* key : {"error", "shortfall"}) {
      if (summary.contains(key) && summary[key].is_string() &&
          !summary[key].get<std::string>().empty())
        causes.push_back(summary.value("kernel", "") + ": " + summary[key].get<std::string>());
    }
  }
  return causes.empty() ? "some kernels have no result" : join(causes, "; ");
}

}  // namespace

struct Job {
  Json record;  // as it is stored and shown
  std::unique_ptr<Subprocess> child;
  std::optional<double> asked_to_stop_s;

  [[nodiscard]] bool is(const char* state) const { return record.at("state") == state; }
  [[nodiscard]] bool has_ended() const { return !is("queued") && !is("running") && !child; }

  void turn(const char* state) {
    record["state"] = state;
    if (!is("queued")) record[is("running") ? "started_at" : "ended_at"] = now();
    record["message"] = "";
    const auto id = record.at("id").get<std::string>();
    if (!is("failed")) return log::info("Job {} is {}.", id, state);
    log::info("Job {} has failed: {}", id, for_log(record.at("error")));
  }

  void stop() {
    if (!child || asked_to_stop_s) return;
    child->ask_to_stop();
    asked_to_stop_s = uptime_s();
  }

  // Returns whether its command has ended just now.
  bool follow(StopToken shutdown) {
    if (!child) return false;
    const auto result = child->result();
    if (const auto lines = child->new_lines(); !lines.empty() && is("running"))
      record["message"] = lines.back();
    if (!result && (!asked_to_stop_s || uptime_s() < *asked_to_stop_s + stop_limit_s)) return false;
    child.reset();
    if (!is("running")) return true;
    if (!result || (result->status != 0 && shutdown.is_requested())) {
      turn("queued");
      return true;
    }
    if (Json::accept(result->out)) record["result"] = Json::parse(result->out);
    if (result->status != 0)
      record["error"] =
          record["result"].is_null() ? result->complaint() : causes_in(record["result"]);
    turn(result->status == 0 ? "done" : "failed");
    if (const auto& tuned = record["result"];
        tuned.contains("speedup") && tuned["speedup"].is_number())
      record["message"] = fmt::format("a speed-up of {:.2f}×", tuned["speedup"].get<double>());
    return true;
  }
};

class Jobs::Queue {
 public:
  Queue(const app::Context& context, std::vector<Device> present)
      : context_(context),
        path_(context.database.string() + "-jobs"),
        present_(std::move(present)),
        lock_(open((path_.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644)) {
    if (!lock_ || flock(lock_.get(), LOCK_EX | LOCK_NB) != 0)
      throw JobError(fmt::format("another 'tuner serve' has {}; use that, or another --db",
                                 context.database.string()));
    if (fs::exists(path_)) load();
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (step(stop.stop_requested())) std::this_thread::sleep_for(tick);
    });
  }

  Json submit(const Json& request) {
    const auto device = read_job(request, present_).device;
    const std::scoped_lock lock(mutex_);
    const auto waiting =
        std::ranges::count_if(jobs_, [](const Job& job) { return job.is("queued"); });
    if (std::cmp_greater_equal(waiting, limits::waiting_jobs))
      throw Refusal(429, fmt::format("the queue is full, with {} jobs waiting", waiting));
    jobs_.push_back({{{"id", db::new_uuid()},
                      {"state", "queued"},
                      {"device", device.name},
                      {"device_id", device.hardware_id()},
                      {"request", request},
                      {"submitted_at", now()},
                      {"started_at", nullptr},
                      {"ended_at", nullptr},
                      {"message", ""},
                      {"error", nullptr},
                      {"result", nullptr}}});
    try {
      save();
    } catch (const JobError&) {
      jobs_.pop_back();
      throw;
    }
    return jobs_.back().record;
  }

  Json cancel(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    auto& job = named(id);
    if (job.is("cancelled")) return job.record;
    if (job.has_ended()) throw Refusal(409, "the job has ended");
    job.turn("cancelled");
    job.stop();
    auto record = job.record;  // saving may drop the job
    save();
    return record;
  }

  Json find(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    return named(id).record;
  }

  Json list() {
    const std::scoped_lock lock(mutex_);
    auto all = Json::array();
    for (const auto& job : jobs_) all.insert(all.begin(), job.record);
    return all;
  }

 private:
  Job& named(const std::string& id) {
    const auto found =
        std::ranges::find_if(jobs_, [&](const Job& job) { return job.record.at("id") == id; });
    if (found == jobs_.end()) throw Refusal(404, "there is no such job");
    return *found;
  }

  void load() {
    const auto stored = parse_json(read_whole_file(path_), path_);
    if (!stored.contains("jobs") || stored.value("version", 0) != file_version)
      throw InputError(path_.string() +
                       " is no queue that this tuner reads; update tuner, or move the file");
    for (const auto& record : stored.at("jobs")) {
      jobs_.push_back({record});
      if (jobs_.back().is("running")) jobs_.back().turn("queued");
    }
  }

  void save() {
    std::vector<std::list<Job>::iterator> ended;
    for (auto job = jobs_.begin(); job != jobs_.end(); ++job) {
      if (job->has_ended()) ended.push_back(job);
    }
    std::ranges::sort(ended, std::greater{},
                      [](const auto& job) { return job->record.at("ended_at"); });
    for (auto i = limits::ended_jobs; i < ended.size(); ++i) jobs_.erase(ended[i]);
    auto records = Json::array();
    for (const auto& job : jobs_) records.push_back(job.record);
    write_file(path_, dump({{"version", file_version}, {"jobs", records}}) + "\n");
  }

  // Returns whether there is more to do.
  bool step(bool is_stopping) {
    const std::scoped_lock lock(mutex_);
    bool has_changed = false;
    std::set<std::string> busy;
    for (auto& job : jobs_) {
      if (is_stopping) job.stop();
      has_changed |= job.follow(context_.stop);
      if (job.child) busy.insert(job.record.at("device_id"));
    }
    for (auto& job : jobs_) {
      if (is_stopping || context_.stop.is_requested() || !job.is("queued") ||
          !busy.insert(job.record.at("device_id")).second)
        continue;
      has_changed |= start(job);
    }
    try {
      if (has_changed) save();
    } catch (const JobError& error) {
      log::error("{}", error.what());  // the next change saves this one too
    }
    return !is_stopping || !busy.empty();
  }

  // One that cannot start waits, as its device may be back after the next restart.
  bool start(Job& job) {
    try {
      auto request = job.record.at("request");
      request["device"] = job.record.at("device_id");  // numbers can change over a restart
      auto words = read_job(request, present_).arguments;
      words.insert(words.begin(), context_.program);
      words.insert(words.end(), {"--json", "--db=" + context_.database.string(),
                                 "--part-of=" + job.record.at("id").get<std::string>()});
      job.child = std::make_unique<Subprocess>(words);
      job.turn("running");
    } catch (const InputError& error) {
      job.record["message"] = std::string("it cannot start: ") + error.what();
    }
    return job.is("running");
  }

  app::Context context_;
  fs::path path_;
  std::vector<Device> present_;
  Descriptor lock_;
  std::mutex mutex_;
  std::list<Job> jobs_;
  std::jthread thread_;
};

Jobs::Jobs(const app::Context& context, std::vector<Device> present)
    : queue_(std::make_unique<Queue>(context, std::move(present))) {}
Jobs::~Jobs() = default;

Json Jobs::submit(const Json& request) { return queue_->submit(request); }
Json Jobs::cancel(const std::string& id) { return queue_->cancel(id); }
Json Jobs::find(const std::string& id) const { return queue_->find(id); }
Json Jobs::list() const { return queue_->list(); }

}  // namespace tuner::service
