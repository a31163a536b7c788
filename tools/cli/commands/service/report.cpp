#include <fmt/core.h>

#include "tools/app/output_guard.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/serve/report.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

class Report final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"report", "Write a page of plots, as one file that works offline",
            "tuner report --output report.html"};
  }

  void declare(Flags& flags) override {
    flags.option("--output", "FILE", output_, "The page, or - for standard output");
    filter_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    if (!output_) throw InputError("--output is missing; name a file such as report.html");
    if (*output_ != "-") app::require_output_file(*output_);
    const auto html = service::report_page(common_.context(), filter_.selection(common_.context()));
    if (app::is_standard_output(*output_)) {
      fmt::print("{}", html);
      return 0;
    }
    write_file(*output_, html);
    fmt::print("{}\n", common_.json ? dump({{"files", {*output_}}}, 2) : *output_);
    return 0;
  }

 private:
  Text output_;
  SelectionFlags filter_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }

}  // namespace tuner::cli
