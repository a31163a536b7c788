#include "tools/app/export/kernel_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/spec/program_text.hpp"
#include "kernels/spec/sizes.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/device_choice.hpp"
#include "tools/app/export/c_text.hpp"
#include "tools/app/export/header.hpp"
#include "tools/app/export/native_export.hpp"
#include "tools/app/export/selector.hpp"
#include "tools/app/selection.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

namespace spec = kernels::spec;

void require_one_choice(const std::vector<db::Winner>& winners) {
  std::set<std::string> choices;
  for (const auto& winner : winners) {
    const auto& [device, software, problem] = winner.subject;
    choices.insert(fmt::format("\n  {} on {} ({})", to_text(problem), full_name(device),
                               device.hardware_id()));
  }
  if (choices.size() > 1) {
    throw InputError(
        "the header holds one kernel on one device; choose with --kernel, --precision, --device "
        "and the sizes:" +
        join({choices.begin(), choices.end()}, ""));
  }
}

// The macros that tell a host program how to launch the winner.
class HostMacros {
 public:
  HostMacros(const spec::KernelSpec& spec, Configuration set, std::string prefix)
      : spec_(spec), set_(std::move(set)), prefix_(std::move(prefix)) {}

  void define(const std::string& name, const auto& value) {
    text += fmt::format("#define {}_{} {}\n", prefix_, name, value);
  }

  void define_numbers() {
    const auto& program = spec_.program;
    const auto dispatches = spec_.dispatches(program, set_);
    if (is_cuda() || spec_.shared_memory) define("SHARED_MEMORY", spec_.shared_bytes(set_));
    if (program.launches) define("LAUNCHES", dispatches.size());
    for (std::size_t i = 0; i < dispatches.size(); ++i) {
      const auto& [kernel_name, launch, arguments] = dispatches[i];
      const auto name = program.launches ? fmt::format("LAUNCH_{}_", i) : "";
      define(name + "WORK_DIM", launch.dimensions);
      define(name + "GLOBAL_SIZE", fmt::format("{{{}}}", fmt::join(launch.global, ", ")));
      define(name + "LOCAL_SIZE", fmt::format("{{{}}}", fmt::join(launch.local, ", ")));
      if (is_cuda()) {
        define(name + "GRID_SIZE",
               fmt::format("{{{}, {}, {}}}", launch.global[0] / launch.local[0],
                           launch.global[1] / launch.local[1], launch.global[2] / launch.local[2]));
      }
      if (program.launches || is_cuda()) define(name + "KERNEL", c_literal(kernel_name));
      if (program.launches) define_arguments(name, dispatches[i]);
    }
    for (std::size_t i = 0; i < spec_.arguments.size(); ++i) {
      const auto& argument = spec_.arguments[i];
      if (argument.has_only_size())
        define(fmt::format("ARGUMENT_{}_BYTES", i), spec_.bytes(argument, set_));
      std::vector<std::string> values;
      for (const auto& value : argument.own_values)
        values.push_back(
            spec::token_text(as_value(value.evaluate(spec_.parameters.operands(set_)))));
      define_value(fmt::format("ARGUMENT_{}_VALUE", i), values);
    }
  }

  void define_formulas() {
    if (!spec_.program.launches) {
      define("WORK_DIM", spec_.program.launch.dimensions);
      define("GLOBAL_SIZE(sizes)", launch_formula(spec_, set_, true));
      define("LOCAL_SIZE(sizes)", launch_formula(spec_, set_, false));
    }
    for (std::size_t i = 0; i < spec_.arguments.size(); ++i) {
      const auto& argument = spec_.arguments[i];
      if (argument.has_only_size())
        define(fmt::format("ARGUMENT_{}_BYTES(sizes)", i), bytes_formula(spec_, set_, argument));
      define_value(fmt::format("ARGUMENT_{}_VALUE(sizes)", i),
                   value_formulas(spec_, set_, argument));
    }
  }

  std::string text;

 private:
  [[nodiscard]] bool is_cuda() const { return spec_.language == Language::cuda; }

  void define_arguments(const std::string& name, const spec::Dispatch& dispatch) {
    const auto& arguments = dispatch.arguments;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const auto* index = std::get_if<spec::ArgumentIndex>(&arguments[at]);
      define(fmt::format("{}{}_{}", name, index != nullptr ? "ARGUMENT" : "VALUE", at),
             index != nullptr ? std::to_string(index->value)
                              : std::to_string(std::get<std::int32_t>(arguments[at])));
    }
  }

  void define_value(const std::string& name, const std::vector<std::string>& members) {
    if (!members.empty())
      define(name, members.size() == 1 ? "(" + members.front() + ")" : "{" + join(members) + "}");
  }

  const spec::KernelSpec& spec_;
  Configuration set_;
  std::string prefix_;
};

// By their names, or else those of the buffers.
std::string checked_sizes(const std::vector<spec::KernelSpec>& specs) {
  std::vector<std::string> texts;
  for (const auto& at : specs) {
    if (!at.parameters.sizes.empty()) texts.push_back(describe_shape(at.parameters.sizes));
  }
  if (!texts.empty()) return join(texts, "; ");
  for (const auto& argument : specs.front().arguments) {
    if (argument.memory == spec::Argument::Memory::vector && argument.count)
      texts.push_back(fmt::format("{}[{}]", argument.name, *argument.count));
  }
  return join(texts);
}

// The macros of Kernel Tuner's launches that differ between the sizes.
std::set<std::string> varying_macros(const spec::UserKernel& kernel, const Configuration& set) {
  const auto first = kernel.spec().definitions(kernel.spec().program, set);
  std::set<std::string> names;
  for (const auto& at : kernel.specs()) {
    for (const auto& [name, value] : at.definitions(at.program, set)) {
      if (first.at(name) != value) names.insert(name);
    }
  }
  return names;
}

// With named sizes, an entry may have defined the parameters already.
std::string parameter_lines(const spec::KernelSpec& spec, const NamedValues& definitions,
                            const std::set<std::string>& varying) {
  if (spec.parameters.sizes.empty()) return definitions_for_build(spec, definitions);
  const auto lines = varying.empty() ? definitions_for_build(spec, definitions)
                                     : fmt::format(
                                           "#if defined __OPENCL_VERSION__ || defined "
                                           "__CUDA_ARCH__\n#error \"{} depends on the "
                                           "sizes; build with an entry's options\"\n#endif\n",
                                           *varying.begin());
  return fmt::format("#ifndef {}\n{}#endif\n", entry_marker(spec.program), lines);
}

std::string header_for(const db::Winner& winner, const spec::UserKernel& kernel) {
  const auto& first = kernel.spec();
  const auto& program = first.program;
  const auto set = first.parameters.spell(winner.standing.configuration);
  const bool has_sizes = !first.parameters.sizes.empty();
  for (const auto& at : kernel.specs()) {
    if ((set != at.parameters.first(1).front() && !at.parameters.space()->find(set)) ||
        (has_sizes && !winner.spread))
      throw JobError("the stored winner is no longer in the file's space; tune again");
  }
  const auto definitions = first.definitions(program, set);
  const auto varying = varying_macros(kernel, set);
  const auto prefix = macro_prefix(program);
  HostMacros macros(first, set, prefix);
  macros.define("DEVICE", c_literal(winner.subject.device.name));
  macros.define("CHECKED_SIZES", c_literal(checked_sizes(kernel.specs())));
  has_sizes ? macros.define_formulas() : macros.define_numbers();
  macros.define("COMPILER_OPTIONS", c_literal(first.options(program, set)));
  if (const auto options = build_options(first, set, definitions); options && varying.empty()) {
    macros.text +=
        "/* Those options and the parameters, for a kernel that does not include this file. */\n";
    macros.define("BUILD_OPTIONS", c_literal(*options));
  }
  for (const auto& factor : spec::zero_unroll_factors(set))
    macros.text +=
        fmt::format("/* {0} is 0, so put its pragmas under \"#if {0} > 0\". */\n", factor);
  return fmt::format(
      "/* The tuned parameters of {0}, which took {1:.4g} ms. They are known to be right only at\n"
      "   {2}_CHECKED_SIZES. */\n#ifndef {2}_TUNED_H\n#define {2}_TUNED_H\n\n{3}"
      "/* For the kernel: include this file first. */\n{4}\n"
      "/* For the host. Sizes count work-items. */\n{5}\n#endif\n",
      program.name(), winner.standing.time_ms, prefix,
      has_sizes ? selector_code(kernel.specs(), *winner.spread) + "\n" : "",
      parameter_lines(first, definitions, varying), macros.text);
}

}  // namespace

std::string kernel_header(std::vector<db::Winner> winners) {
  // A T1 file that was named means its own sizes, if they have been tuned.
  const auto is_open = [](const db::Winner& winner) {
    return winner.subject.problem.user_kernel != nullptr;
  };
  if (std::ranges::any_of(winners, is_open)) std::erase_if(winners, std::not_fn(is_open));
  for (auto& winner : winners) {
    if (auto problem = runnable_problem(winner.subject)) winner.subject.problem = *problem;
  }
  std::erase_if(winners, [&](const db::Winner& winner) {
    const auto* kernel = kernels::kernel_of(winner.subject.problem);
    return kernel == nullptr || kernel->is_clblasts();
  });
  if (winners.empty()) {
    throw JobError(
        "nothing to export: no winner is stored for such a problem of a native kernel, or for a T1 "
        "file as it is now; tune it first. CLBlast's kernels take --format header");
  }
  require_one_choice(winners);
  order_by_merit(winners);
  const auto& winner = winners.front();
  if (winner.has_failed)
    throw JobError("nothing to export: the winner failed a later check; tune again");
  if (!winner.verified) log::warning("this winner is imported, and not verified here.");
  if (!is_open(winner)) return native_export(winner);
  return header_for(winner, *winner.subject.problem.user_kernel);
}

}  // namespace tuner::app
