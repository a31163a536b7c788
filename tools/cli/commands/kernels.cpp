#include <fmt/format.h>

#include "kernels/catalogue.hpp"
#include "tools/app/listings.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

class Kernels final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"kernels", "List the kernels that can be tuned", "tuner kernels"};
  }

  void declare(Flags& flags) override { common_.declare(flags); }

  int run() override {
    Table table{{"kernel", "precisions", "what it is", "default size"}};
    for (const auto* kernel : kernels::built_in_kernels()) {
      const auto precisions = app::precisions_of(*kernel);
      table.push_back({kernel->name(), fmt::format("{}", fmt::join(precisions, " ")),
                       kernel->info().summary, describe_shape(kernel->info().default_arguments)});
    }
    common_.json ? fmt::print("{}\n", dump(app::kernels_json(), 2)) : print_table(table);
    return 0;
  }

 private:
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> kernels_command() { return std::make_unique<Kernels>(); }

}  // namespace tuner::cli
