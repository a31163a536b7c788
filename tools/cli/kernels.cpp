#include <fmt/format.h>

#include "kernels/catalogue.hpp"
#include "tools/cli/table.hpp"
#include "tools/cli/target.hpp"
#include "tuner/json.hpp"

namespace tuner::cli {
namespace {

class Kernels final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"kernels", "List the kernels that can be tuned", "tuner kernels"};
  }

  void declare(Flags& flags) override { common_.declare(flags); }

  int run() override {
    auto list = Json::array();
    Table table{{"kernel", "precisions", "what it is", "default size"}};
    for (const auto* kernel : kernels::all_kernels()) {
      std::vector<int> precisions;
      for (const auto precision : kernel->info().precisions)
        precisions.push_back(number(precision));
      list.push_back({{"name", kernel->name()},
                      {"precisions", precisions},
                      {"problem", kernel->info().default_arguments},
                      {"stock_program", "clblast_tuner_" + (kernel->info().stock_program.empty()
                                                                ? kernel->name()
                                                                : kernel->info().stock_program)},
                      {"summary", kernel->info().summary}});
      table.push_back({kernel->name(), fmt::format("{}", fmt::join(precisions, " ")),
                       kernel->info().summary, describe_shape(kernel->info().default_arguments)});
    }
    common_.json ? fmt::print("{}\n", dump(list, 2)) : print_table(table);
    return 0;
  }

 private:
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> kernels_command() { return std::make_unique<Kernels>(); }

}  // namespace tuner::cli
