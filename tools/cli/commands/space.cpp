#include <fmt/core.h>

#include <cmath>

#include "kernels/native/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tools/app/session.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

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
    std::optional<Device> device;
    if (device_.device || device_.platform) device = device_.resolve();
    if (problem_.names_a_file()) return show_file(*problem_.kernel_name, device);
    const auto problem = problem_.problem();
    // The spaces of our own kernels differ between processors and GPUs.
    if (!device && kernels::native::kernel_of(problem) != nullptr) device = device_.resolve();
    const auto choice = space_.value_or("wide");

    // What a file leaves out is the library's current value, which only a device can tell.
    Configuration current;
    if (!kernels::is_built_in_space(choice)) {
      Observer silent;
      const SessionOptions options{device ? *device : device_.resolve(), problem,
                                   device_.worker_command(), 1};
      current = Session(options, silent).installation().current;
    }
    return show(problem, choice, device,
                *kernels::load_space(problem, choice, device ? &*device : nullptr, current));
  }

 private:
  // Of any language, and without opening the files that it names.
  [[nodiscard]] int show_file(const std::string& path, const std::optional<Device>& device) const {
    if (space_) throw InputError("--space is for CLBlast's kernels; a T1 file holds its own space");
    const Entry file(read_file(path), path);
    const auto parameters = kernels::spec::read_parameters(file);
    const auto kernel = file.find("KernelSpecification");
    const auto name = kernel ? kernel->find("KernelName") : std::nullopt;
    std::vector<Expression> limits;
    if (device && kernel) {
      const auto launch = kernels::spec::read_launch_rule(*kernel, parameters.scope());
      limits.push_back(launch.group_limit(device->max_work_group_size, parameters.scope()));
    }
    return show({name ? name->text() : path, Precision::unstated}, path, device,
                *parameters.space(limits));
  }

  [[nodiscard]] int show(const Problem& problem, const std::string& choice,
                         const std::optional<Device>& device, const ConstrainedSpace& space) const {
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
