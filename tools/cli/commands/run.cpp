#include <fmt/core.h>

#include <algorithm>

#include "tools/app/programs/gemm_substitutes.hpp"
#include "tools/app/programs/launch.hpp"
#include "tools/app/programs/run_plan.hpp"
#include "tools/cli/flags/target.hpp"
#include "tuner/core/error.hpp"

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
      prepare();
    } catch (const std::exception& error) {
      const std::string cause = error.what();
      fmt::print(stderr, "tuner: {}; the program runs untuned\n",
                 cause.substr(0, cause.find('\n')));
      preload::remove_plan_from_environment();
    }
    become(program_);
  }

 private:
  void prepare() const {
    const auto path = common_.database_path();
    if (!std::filesystem::exists(path)) throw JobError("there is no database at " + path.string());
    const preload::Plan plan{
        verbose_,
        targets_on_this_machine(db::Database(path, db::Access::read),
                                gemm_ ? GemmBy::ours_where_faster : GemmBy::clblast),
        gemm_ ? gemm_source() : ""};
    if (plan.targets.empty())
      throw JobError(path.string() + " holds no result that is verified on this machine");
    if (gemm_ && std::ranges::all_of(plan.targets, [](const preload::Target& target) {
          return target.substitutes.empty();
        })) {
      fmt::print(stderr,
                 "tuner: gemm has won no shape of a tuned workload; tune that with and without "
                 "--kernel gemm\n");
    }
    preload::put_in_environment(plan);
    arrange_preload();
  }

  bool verbose_ = false;
  bool gemm_ = false;
  CommonFlags common_;
  std::vector<std::string> program_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunProgram>(); }

}  // namespace tuner::cli
