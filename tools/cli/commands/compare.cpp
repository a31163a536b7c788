#include <fmt/core.h>

#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/compare_view.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

class Compare final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"compare", "Set the winners of devices, drivers, libraries or runs side by side",
            "tuner compare H200 0 --kernel xgemm --measure"};
  }

  void declare(Flags& flags) override {
    flags.operands(
        "DEVICE", words_,
        "A number or a part of a name; or a driver, a library or a run's id (default: all)");
    problem_.declare_as_filter(flags);
    flags.toggle("--runs", by_run_, "Give each run a column, and not only the latest");
    flags.toggle("--measure", measure_,
                 "Also time all these winners on a device of this machine (--device)");
    flags.option("--format", "FORMAT", format_, "text (default), markdown, csv or json");
    device_.declare(flags);
    common_.declare_library(flags);
    common_.declare(flags);
  }

  int run() override {
    auto format = common_.json ? "json" : lower_case(format_.value_or("text"));
    if (format == "md") format = "markdown";
    if (format != "text" && format != "markdown" && format != "csv" && format != "json") {
      throw InputError(
          fmt::format("unknown format '{}'; choose from text, markdown, csv, json", format));
    }
    const auto problems = app::compare(measure_ ? common_.job_context(true) : common_.context(),
                                       {words_, problem_.choice(), by_run_, measure_, device_});
    if (format == "json") {
      print_comparisons_json(problems);
    } else if (format == "csv") {
      print_comparisons_csv(problems);
    } else {
      print_comparisons(problems, format == "markdown");
    }
    return 0;
  }

 private:
  std::vector<std::string> words_;
  ProblemFlags problem_;
  bool by_run_ = false;
  bool measure_ = false;
  Text format_;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace tuner::cli
