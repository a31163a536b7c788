#include <sys/resource.h>

#include <csignal>

#include "tools/app/programs/launch.hpp"
#include "tools/app/programs/trace.hpp"
#include "tools/cli/flags/common_flags.hpp"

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
    return {"trace", "Record the CLBlast calls of a program, for 'tune --workload'",
            "tuner trace --output calls.csv -- ./my_program its arguments"};
  }

  void declare(Flags& flags) override {
    flags.option("--output", "FILE", output_, "The CSV file to write");
    flags.option("--db", "FILE", common_.db, "");  // so that a script can give it to every command
    flags.program(program_);
  }

  int run() override {
    if (!output_) throw InputError("--output is missing; name a file, such as calls.csv");
    try {
      return end_like(app::trace(common_.context(), program_, *output_));
    } catch (const StartError& error) {
      return app::status_of(error);
    }
  }

 private:
  Text output_;
  CommonFlags common_;
  std::vector<std::string> program_;
};

}  // namespace

std::unique_ptr<Command> trace_command() { return std::make_unique<Trace>(); }

}  // namespace tuner::cli
