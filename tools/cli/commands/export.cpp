#include <fmt/core.h>

#include <iostream>

#include "tools/app/export/export.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

class Export final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"export", "Write stored results for CLBlast, for other tuners, or to keep and share",
            "tuner export --format clblast --output results\n  tuner export --format json --output "
            "results.json"};
  }

  void declare(Flags& flags) override {
    flags.option("--format", "FORMAT", format_, app::export_formats());
    flags.option("--output", "PATH", output_,
                 "A folder for clblast; else a file, or - for standard output");
    flags.option("--source", "DIR", source_, "For patch: the folder of CLBlast's source");
    flags.option("--min-clblast", "X.Y.Z", oldest_,
                 "For header: the oldest CLBlast that it will meet (default: any)");
    flags.toggle("--unrestricted", unrestricted_,
                 "For clblast: the winners, even if they make GemmStridedBatched calls wrong");
    flags.toggle("--for-upstream", for_upstream_, "The same, for CLBlast's own database");
    problem_.declare_as_filter(flags);
    problem_.declare_criterion(flags);
    device_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    if (!format_) throw InputError("--format is missing; choose from " + app::export_formats());
    if (!output_)
      throw InputError(fmt::format("--output is missing; name a {}",
                                   lower_case(*format_) == "clblast" ? "folder" : "file"));
    const auto paths = app::export_results(common_.context(),
                                           {*format_, *output_, problem_.choice(), device_, source_,
                                            oldest_, unrestricted_ || for_upstream_},
                                           std::cout);
    if (!paths.empty())
      fmt::print("{}\n", common_.json ? dump({{"files", paths}}, 2) : join(paths, "\n"));
    return 0;
  }

 private:
  Text format_;
  Text output_;
  Text source_;
  Text oldest_;
  bool unrestricted_ = false;
  bool for_upstream_ = false;
  ProblemFlags problem_;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace tuner::cli
