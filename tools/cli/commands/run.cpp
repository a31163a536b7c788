#include "tools/app/programs/launch.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/preload/plan.hpp"
#include "tuner/core/log.hpp"

namespace tuner::cli {
namespace {

class RunProgram final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"run", "Start a program with the tuned parameters applied to its CLBlast",
            "tuner run -- ./my_program its arguments"};
  }

  void declare(Flags& flags) override {
    flags.toggle("--verbose", verbose_,
                 "Say of each result whether it is applied or the library's set kept");
    flags.toggle("--gemm", gemm_,
                 "Use our own gemm at the shapes of a workload where it is faster");
    common_.declare_database(flags);
    flags.program(program_);
  }

  int run() override {
    try {
      app::arrange_tuned_run(common_.context(), gemm_, verbose_);
    } catch (const std::exception& error) {
      const std::string cause = error.what();
      log::error("{}; the program runs untuned", cause.substr(0, cause.find('\n')));
      preload::remove_plan_from_environment();
    }
    return app::become(program_);
  }

 private:
  bool verbose_ = false;
  bool gemm_ = false;
  CommonFlags common_;
  std::vector<std::string> program_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunProgram>(); }

}  // namespace tuner::cli
