#include "tools/app/programs/launch.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/preload/plan.hpp"
#include "tuner/core/log.hpp"

namespace tuner::cli {
namespace {

class RunProgram final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"run",
            "Start a program with the tuned parameters applied to its kernels and its CLBlast",
            "tuner run -- ./my_program its arguments"};
  }

  void declare(Flags& flags) override {
    flags.toggle("--verbose", verbose_,
                 "Say of each kernel whether a result is applied, or why it is kept as it is");
    flags.toggle("--gemm", gemm_,
                 "Use the native gemm and gemv where they are faster than CLBlast (the default)");
    flags.toggle("--no-gemm", no_gemm_, "Leave all calls to CLBlast's kernels");
    common_.declare_database(flags);
    flags.program(program_, Flags::Need::required);
  }

  int run() override {
    if (gemm_ && no_gemm_) throw InputError("give either --gemm or --no-gemm");
    const auto allowed = no_gemm_ ? app::Kernels::clblast : app::Kernels::native_where_faster;
    try {
      app::arrange_tuned_run(common_.context(), allowed, verbose_);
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
  bool no_gemm_ = false;
  CommonFlags common_;
  std::vector<std::string> program_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunProgram>(); }

}  // namespace tuner::cli
