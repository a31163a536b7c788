// Real worker processes that crash, hang and corrupt themselves.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#include <thread>

#include "tests/support/captured_log.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/memory_store.hpp"
#include "tests/support/program.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/scripted_executor.hpp"
#include "tests/support/whole_job.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/job/tuning.hpp"
#include "tuner/space/space_file.hpp"

using namespace tuner;
using tests::ScriptedPool;

namespace {

TuningResult tune_over(ScriptedPool& scripted, tests::MemoryStore& record, const char* space_text) {
  const ConstrainedSpace space(parse_space(space_text, "test"), {});
  Job job{.problem = scripted.problem,
          .baseline = scripted.request("work", 8).configuration,
          .checks = [](const Claim&) { return std::vector<Check>{{.shapes = {{}}}}; }};
  job.parts = {whole_part(job, space, tests::strategy("exhaustive"))};
  Observer silent;
  return tests::tune({scripted.pool, record, silent}, job);
}

// The events that came between a run's beginning and its end.
std::string during_runs(const ScriptedPool& scripted) {
  std::istringstream log(read_file(scripted.folder / "log"));
  std::string intruders;
  bool is_running = false;
  for (std::string event; log >> event;) {
    if (is_running && event != "end") intruders += event + " ";
    is_running = event == "begin" || (is_running && event != "end");
  }
  return intruders;
}

// How many workers have checked an output.
auto checkers(const ScriptedPool& scripted) {
  return std::ranges::distance(std::filesystem::directory_iterator(scripted.folder / "checkers"));
}

}  // namespace

TEST_CASE("Each way to fail is reported with its cause, and the next candidate is judged rightly") {
  struct Case {
    const char* does;
    Status status;
    const char* cause;
  };
  ScriptedPool scripted(1, GENERATE("GPU", "CPU"));
  for (const auto& [does, status, cause] :
       {Case{"segfault", Status::crashed, "signal 11"},
        Case{"exit", Status::crashed, "exited with status 3"},
        Case{"hang running", Status::timed_out, "a run took more than"},
        Case{"hang compiling", Status::timed_out, "compiling took more than"},
        Case{"keep allocating", Status::build_failed, "more than 300 MB of memory"},
        Case{"fail to build", Status::build_failed, "kernel.cl:3: error: no such thing"},
        Case{"poison the context", Status::launch_failed, "-5"},
        Case{"poison the context while compiling", Status::launch_failed, "-36"},
        Case{"overwrite the inputs", Status::wrong_result, "wrong"},
        Case{"get killed", Status::crashed, "signal 9"}}) {
    INFO(does);
    auto request = scripted.request(does);
    if (status == Status::timed_out) request.limits = {0.5, 0.5};
    const auto trial = scripted.run(request);
    CHECK(trial.status == status);
    CHECK_THAT(trial.cause, has(cause));
    CHECK(scripted.run(scripted.request("work")).status == Status::ok);
  }
}

TEST_CASE("A trial that is disturbed from outside is tried once more") {
  const std::string does = GENERATE("get killed once", "get stopped once", "outlast a suspension");
  // In a child, so that no shell takes the suspension for the user's.
  CHECK(tests::in_child([&] {
          ScriptedPool scripted(1);
          auto request = scripted.request(does);
          request.limits.run_s = 1;
          return scripted.run(request).status == Status::ok ? 0 : 1;
        }) == 0);
}

TEST_CASE("A device that stays dead ends the run, and only its killer is blamed") {
  ScriptedPool scripted(GENERATE(1, 3));
  tests::MemoryStore record;
  const char* space =
      R"json({"parameters": {"MS": [1, 2, 3, 4, 5, 6], "DOES": ["kill the device", "work"]},
      "constraints": ["DOES == 'work' or MS == 2"]})json";
  CHECK_THROWS_WITH(tune_over(scripted, record, space),
                    has("Scripted device does not work, even for a new process: -36"));
  std::erase_if(record.searched, [](const Trial& trial) { return !is_failure(trial.status); });
  REQUIRE(record.searched.size() == 1);
  CHECK(record.searched[0].configuration.at("DOES") == Value("kill the device"));
}

TEST_CASE("A search goes on past crashes, and a candidate wrong on its third run never wins") {
  ScriptedPool scripted(2);
  tests::MemoryStore record;
  const auto result = tune_over(scripted, record, R"json({"parameters": {"MS": [1, 3],
      "DOES": ["exit", "go wrong on the third run", "segfault", "work"]},
      "constraints": ["(DOES == 'work') == (MS == 3)"]})json");
  CHECK(to_text(result.best.configuration) == "DOES=work MS=3");
  CHECK(result.tally.statuses.at(Status::crashed) == 2);
  REQUIRE(result.rejected.size() == 1);
  CHECK(result.rejected[0].status == Status::wrong_result);
}

TEST_CASE("Workers take turns on the device; on a CPU, compiles pause and are not charged for it") {
  const std::string type = GENERATE("GPU", "CPU");
  ScriptedPool scripted(3, type);
  run_all(scripted.pool, std::vector(6, scripted.request("work")));
  auto compile = scripted.request("compile slowly");
  if (type == "CPU") compile.limits.build_s = 1.5;
  const auto trials = run_all(
      scripted.pool, {compile, scripted.request("work", 500), scripted.request("work", 501)});
  for (const auto& trial : trials) CHECK(trial.status == Status::ok);
  CHECK_THAT(during_runs(scripted), !has("begin"));
  // A stop takes a moment to arrive, in which one more line can be written per hand-over.
  CHECK((during_runs(scripted).size() <= 2 * sizeof "compiling") == (type == "CPU"));
}

TEST_CASE("Checks of one set do not all queue for the worker that has built it") {
  ScriptedPool scripted(3, "GPU");
  run_all(scripted.pool, {scripted.request("check slowly")});
  run_all(scripted.pool, std::vector(30, scripted.request("check slowly")));
  CHECK(checkers(scripted) > 1);
}

TEST_CASE("On a GPU, a worker that can forget its data outlives a wrong result") {
  const std::string type = GENERATE("GPU", "CPU");
  ScriptedPool scripted(1, type);
  const auto trials =
      run_all(scripted.pool, {scripted.request("go wrong harmlessly"), scripted.request("work")});
  CHECK(trials[0].status == Status::wrong_result);
  CHECK(trials[1].status == Status::ok);
  CHECK(checkers(scripted) == (type == "GPU" ? 1 : 2));
}

TEST_CASE("The wait for another command names it, and is charged to nobody") {
  ScriptedPool scripted(1);
  const pid_t holder = fork();
  if (holder == 0) {
    DeviceLock lock(scripted.device);
    if (lock.try_acquire()) raise(SIGSTOP);
    _exit(0);
  }
  waitpid(holder, nullptr, WUNTRACED);

  auto request = scripted.request("work");
  request.limits = {1, 1};
  const tests::CapturedLog log;
  scripted.pool.submit(request, {});
  while (log.text().empty()) REQUIRE_FALSE(scripted.pool.wait());
  CHECK_THAT(log.text(),
             has("process " + std::to_string(holder)) && has("of user") && has("suspended"));

  kill(holder, SIGKILL);
  waitpid(holder, nullptr, 0);
  std::optional<Completion> completion;
  while (!completion) completion = scripted.pool.wait();
  CHECK(completion->trial.status == Status::ok);
  CHECK(scripted.pool.now() < 2);
}

TEST_CASE("A request to stop works during a hang, and leaves no worker") {
  const std::string does = GENERATE("hang running", "hang compiling");
  std::atomic<bool> stops = false;
  {
    ScriptedPool scripted(2, "GPU", StopToken(stops));
    scripted.pool.submit(scripted.request(does), {});
    for (int i = 0; i < 30; ++i) REQUIRE_FALSE(scripted.pool.wait());
    stops = true;
    CHECK_THROWS_AS(scripted.pool.wait(), Interrupted);
  }
  CHECK(tests::children_of(getpid()).empty());
}

TEST_CASE("Workers outlive the thread that started them") {
  std::optional<ScriptedPool> scripted;
  std::jthread([&] { scripted.emplace(1).pool.installation(); }).join();
  const auto workers = tests::children_of(getpid());
  CHECK(scripted->run(scripted->request("work")).status == Status::ok);
  CHECK(tests::children_of(getpid()) == workers);
}

TEST_CASE("The device's lock keeps out another job of the same process") {
  const Device device{.name = "Locked device", .type = "GPU"};
  DeviceLock first(device);
  DeviceLock second(device);
  REQUIRE(first.try_acquire());
  CHECK_FALSE(second.try_acquire());
  CHECK(second.is_used_by_another());
  first.release();
  CHECK(second.try_acquire());
}

TEST_CASE("The number of workers follows the affinity mask and the free memory") {
  CHECK(tests::in_child([] {
          cpu_set_t one{};
          CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
          sched_setaffinity(0, sizeof one, &one);
          return available_resources().cores;
        }) == 1);

  constexpr std::int64_t gb = 1'000'000'000;
  const Device gpu{.type = "GPU", .global_memory = 80 * gb};
  CHECK(size_pool({16, 100 * gb}, gpu, 0, {}).workers == 16);
  CHECK(size_pool({16, 100 * gb}, gpu, 0, 3).workers == 3);
  CHECK(size_pool({16, 2 * gb}, gpu, 0, {}).workers == 2);
  CHECK(size_pool({16, 0}, gpu, 0, 8).workers == 1);
  CHECK(size_pool({16, 100 * gb}, {.type = "GPU", .global_memory = 2 * gb}, 0, {}).workers == 3);
}

TEST_CASE("The limits of a control group and its parents count, in either version") {
  const tests::Scratch root;
  const auto put = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root / name).parent_path());
    write_file(root / name, text);
  };
  put("proc/meminfo", "MemAvailable: 1000 kB\n");
  const auto unlimited = available_resources(root.path());
  SECTION("Version 1") {
    put("proc/self/cgroup", "5:memory:/job/step\n4:cpu,cpuacct:/docker/unseen\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/memory/job/step/memory.limit_in_bytes", "9223372036854771712\n");
    CHECK(available_resources(root.path()).cores == unlimited.cores);
    CHECK(available_resources(root.path()).free_bytes == unlimited.free_bytes);
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n");
    put("sys/fs/cgroup/memory/job/memory.stat", "rss 1\ntotal_rss 2000\n");
  }
  SECTION("Version 2") {
    put("proc/self/cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/cpu.max", "50000 100000\n");
    put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/job/step/memory.max", "5000\n");
    put("sys/fs/cgroup/job/step/memory.stat", "anon 2000\n");
  }
  CHECK(available_resources(root.path()).cores == 1);
  CHECK(available_resources(root.path()).free_bytes == 3000);
}

TEST_CASE("A brief shape whose runs were all stalled is timed again") {
  ScriptedPool scripted(1, GENERATE("GPU", "CPU"));
  const auto first_ms = [&](const char* does, double limit_ms) {
    auto request = scripted.request(does);
    request.shapes = {{{"n", 1}}, {{"n", 2}}};
    request.plan = {.min_runs = 2, .max_runs = 2, .spot_check_ms = limit_ms};
    const auto trial = scripted.run(request);
    REQUIRE(trial.measurements.size() == 2);
    return median_ms(trial.measurements.front().samples);
  };
  CHECK(first_ms("stall at first", 4) == 1);
  CHECK(first_ms("stall at first", 2) == 3);  // too long to be run again
  CHECK(first_ms("work", 4) == 1);
}
