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
    Table table{{"kernel", "precisions", "default size", "what it is"}};
    for (const auto* kernel : kernels::all_kernels()) {
      std::vector<int> precisions;
      for (const auto precision : kernel->precisions()) precisions.push_back(number(precision));
      list.push_back({{"name", kernel->name()},
                      {"precisions", precisions},
                      {"problem", kernel->default_arguments()},
                      {"summary", kernel->summary()}});
      table.push_back({kernel->name(), fmt::format("{}", fmt::join(precisions, " ")),
                       describe_shape(kernel->default_arguments()), kernel->summary()});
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
