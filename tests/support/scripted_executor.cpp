#include "tests/support/scripted_executor.hpp"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <list>

#include "tuner/process/serve.hpp"

namespace tests {
namespace {

using namespace tuner;

[[noreturn]] void hang() {
  for (;;) pause();
}

class Scripted final : public Executor {
 public:
  explicit Scripted(const Problem& problem)
      : folder_(std::get<std::string>(problem.arguments.at("folder"))) {}
  ~Scripted() override { std::abort(); }  // as some drivers do

  [[nodiscard]] Installation describe() const override { return {}; }

  void probe() override {
    if (poisoned_ || std::filesystem::exists(folder_ / "dead")) throw std::runtime_error("-36");
  }

  void prepare(const Configuration& configuration, const std::vector<Shape>& /*shapes*/) override {
    does_ = std::get<std::string>(configuration.at("DOES"));
    ms_ = integer(configuration, "MS");
    runs_ = 0;
  }

  void build(const std::string& /*mode*/) override {
    if (does_ == "hang compiling") hang();
    poisoned_ = poisoned_ || does_ == "poison the context while compiling";
    if (does_ == "fail to build" || std::filesystem::exists(folder_ / "dead")) {
      std::cout << "warning: unused\nkernel.cl:3: error: no such thing\n1 error.\n" << std::flush;
      throw CandidateFailure(Status::build_failed, "-11");
    }
    for (std::list<std::vector<char>> hoard; does_ == "keep allocating"; usleep(10'000)) {
      hoard.emplace_back(10'000'000, 1);
    }
    for (int i = 0; does_ == "compile slowly" && i < 30; ++i) {
      log("compiling");
      usleep(10'000);
    }
  }

  bool forget_data() override { return does_ == "go wrong harmlessly"; }

  void reset(std::size_t /*shape*/) override {}

  Sample run(std::size_t /*shape*/) override {
    ++runs_;
    log("begin");
    if (does_ == "segfault") raise(SIGSEGV);
    if (does_ == "exit") std::exit(3);
    if (does_ == "hang running") hang();
    if (does_ == "get killed" || (does_ == "get killed once" && is_first_time())) raise(SIGKILL);
    if (does_ == "get stopped once" && is_first_time()) raise(SIGSTOP);
    if (does_ == "outlast a suspension" && is_first_time()) suspend_parent();
    if (does_ == "kill the device") std::ofstream(folder_ / "dead") << "dead";
    if (does_ == "poison the context" || does_ == "kill the device") {
      poisoned_ = true;
      throw CandidateFailure(Status::launch_failed, "-5");
    }
    corrupted_ = corrupted_ || does_ == "overwrite the inputs";
    usleep(static_cast<useconds_t>(ms_ * 1000));
    log("end");
    const auto ms = static_cast<double>(does_ == "stall at first" && runs_ <= 2 ? 3 * ms_ : ms_);
    return {ms, ms + 0.01};
  }

  void collect(std::size_t /*shape*/) override {}

  void check(std::size_t /*shape*/) override {
    std::filesystem::create_directories(folder_ / "checkers" / std::to_string(getpid()));
    if (does_ == "check slowly") usleep(80'000);
    if (corrupted_ || does_ == "go wrong harmlessly" ||
        (does_ == "go wrong on the third run" && runs_ == 3)) {
      throw CandidateFailure(Status::wrong_result, "wrong");
    }
  }

 private:
  void log(const char* event) const {
    std::ofstream(folder_ / "log", std::ios::app) << event << '\n';
  }

  bool is_first_time() { return std::filesystem::create_directory(folder_ / "been here"); }

  // To the parent, this looks like a machine that slept and woke with its device reset.
  static void suspend_parent() {
    usleep(105'000);
    kill(getppid(), SIGSTOP);
    usleep(2'200'000);
    kill(getppid(), SIGCONT);
    throw CandidateFailure(Status::launch_failed, "-5");
  }

  std::filesystem::path folder_;
  std::string does_;
  std::int64_t ms_ = 0;
  int runs_ = 0;
  bool poisoned_ = false;
  bool corrupted_ = false;
};

}  // namespace

void serve_scripted() {
  serve({.make_executor = [](const Device&, const Problem& problem) {
    return std::make_unique<Scripted>(problem);
  }});
}

ScriptedPool::ScriptedPool(int workers, const std::string& device_type, StopToken stop)
    : device{.name = "Scripted device", .type = device_type},
      problem{.kernel = "scripted", .arguments = {{"folder", folder.path()}}},
      pool({.command = {{"/proc/self/exe", scripted_worker_flag}},
            .device = device,
            .size = {.workers = workers, .memory_limit = 300'000'000},
            .stop = stop},
           problem) {}

Request ScriptedPool::request(const std::string& does, std::int64_t ms) const {
  return {.problem = problem,
          .configuration = {{"DOES", does}, {"MS", ms}},
          .plan = {.max_runs = 2},
          .limits = {.build_s = 30, .run_s = 30}};
}

}  // namespace tests
