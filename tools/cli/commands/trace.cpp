#include <sys/resource.h>

#include <csignal>

#include "tools/app/programs/launch.hpp"
#include "tools/app/programs/trace.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/profile_view.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"

namespace tuner::cli {
namespace {

// Returns the program's exit status, or dies of the signal that it died of.
int end_like(const SubprocessResult& result) {
  constexpr int by_signal = 128;
  if (result.signal == 0) return result.status;
  const int signal = result.signal;
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::fflush(nullptr);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  return by_signal + signal;
}

class Trace final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"trace",
            "Show where a program's time on the device goes, and record its kernels or its CLBlast "
            "calls",
            "tuner trace -- ./my_program its arguments\n"
            "  tuner trace --capture kernels -- ./my_program\n"
            "  tuner trace --output calls.csv -- ./my_program"};
  }

  void declare(Flags& flags) override {
    flags.option("--capture", "DIR", request_.captures,
                 "Write each of the heaviest kernels there as a T1 file, with its data");
    flags.option("--timeline", "FILE", request_.timeline,
                 "Write all commands in Chrome's trace format");
    flags.option("--output", "FILE", request_.calls,
                 "Write the CLBlast calls as CSV, for 'tune --workload'");
    flags.toggle("--json", common_.json,
                 "Print the profile as JSON; the program's output goes to standard error");
    flags.option("--db", "FILE", common_.db, "");  // so that a script can give it to every command
    flags.program(request_.program, Flags::Need::required);
  }

  int run() override {
    if (common_.json) request_.output = app::Output::to_standard_error;
    try {
      const auto trace = app::trace(common_.context(), request_);
      if (common_.json) {
        fmt::print("{}\n", dump(profile_json(trace.profile), 2));
      } else if (log::is_enabled(log::Level::info)) {
        print_profile(trace.profile);
      }
      return end_like(trace.ending);
    } catch (const StartError& error) {
      return app::status_of(error);
    }
  }

 private:
  app::TraceRequest request_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> trace_command() { return std::make_unique<Trace>(); }

}  // namespace tuner::cli
