#include <fmt/core.h>
#include <cmath>
#include "tools/app/explore.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

constexpr std::size_t most_shown = 40;  // of a parameter's values

std::string size_text(const SpaceSize& size) {
  return size.exact ? fmt::format("{:.0f}", size.count) : fmt::format("about {:.1e}", size.count);
}

Json size_json(const std::string& name, const SpaceSize& size) {
  return {{"name", name},
          {"size", size.count < 0x1p63 ? Json(std::llround(size.count)) : Json(size.count)},
          {"exact", size.exact}};
}

class SpaceCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"space", "Show a kernel's search space and its size; with --device, within its limits",
            "tuner space --kernel xgemm --space stock --device 0"};
  }

  void declare(Flags& flags) override {
    problem_.declare(flags);
    flags.option("--space", "NAME|FILE", space_, "wide (default), stock, or a JSON file");
    device_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    const auto [problem, choice, device, found] =
        app::describe_space(common_.context(), problem_.choice(), space_, device_);
    const auto& space = *found;
    const auto sizes = space.sizes();
    if (common_.json) {
      print_json(problem, choice, device, space, sizes);
    } else {
      fmt::print("Space '{}' of {}, {}\n\n", choice, to_text(problem),
                 device ? "on " + device->name : "before device limits");
      print_text(space, sizes);
    }
    return 0;
  }

 private:
  static void print_json(const Problem& problem, const std::string& choice,
                         const std::optional<Device>& device, const ConstrainedSpace& space,
                         const SpaceSizes& sizes) {
    auto out = size_json(choice, sizes.distinct);
    out["kernel"] = problem.kernel;
    out["device"] = device ? Json(device->name) : Json();
    for (const auto& [name, values] : space.parameters()) out["parameters"][name] = values;
    for (std::size_t i = 0; i < sizes.variants.size(); ++i) {
      out["variants"].push_back(size_json(space.variants()[i].name(), sizes.variants[i]));
    }
    fmt::print("{}\n", dump(out, 2));
  }

  static void print_text(const ConstrainedSpace& space, const SpaceSizes& sizes) {
    Table table{{"parameter", "values"}};
    for (const auto& [name, values] : space.parameters()) {
      std::vector<std::string> texts;
      for (const auto& value : values) texts.push_back(to_text(value));
      if (texts.size() > most_shown) {
        texts.erase(texts.begin() + most_shown / 2, texts.end() - 2);
        texts.rbegin()[1] = "…";
      }
      table.push_back({name, join(texts, " ")});
    }
    table.emplace_back();
    table.push_back({"variant", "configurations"});
    for (std::size_t i = 0; i < sizes.variants.size(); ++i) {
      table.push_back({space.variants()[i].name(), size_text(sizes.variants[i])});
    }
    if (sizes.variants.size() > 1) table.push_back({"distinct", size_text(sizes.distinct)});
    print_table(table, "  ");
  }

  ProblemFlags problem_;
  Text space_;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> space_command() { return std::make_unique<SpaceCommand>(); }

}  // namespace tuner::cli
