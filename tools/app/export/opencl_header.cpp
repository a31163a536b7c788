#include "tools/app/export/opencl_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kernels/native/catalogue.hpp"
#include "kernels/spec/program_text.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/device_choice.hpp"
#include "tools/app/export/header.hpp"
#include "tools/app/export/native_export.hpp"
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

// None if a value cannot be an option, as drivers split those at spaces.
std::optional<std::string> build_options(const spec::Program& program,
                                         const NamedValues& definitions) {
  auto options = program.options;
  for (const auto& [name, value] : definitions) {
    const auto text = spec::token_text(value);
    if (text.find_first_of(" \"'\\") != std::string::npos) return std::nullopt;
    options += fmt::format(" -D{}={}", name, text);
  }
  return trimmed(options);
}

std::string header_for(const db::Winner& winner, const spec::KernelSpec& specification) {
  const auto& program = specification.program;
  const auto set = specification.parameters.spell(winner.standing.configuration);
  if (set != specification.parameters.first(1).front() &&
      !specification.parameters.space()->find(set))
    throw JobError("the stored winner is no longer in the file's space; tune again");
  const auto definitions = specification.definitions(program, set);

  auto prefix = program.kernel_name;
  std::ranges::transform(prefix, prefix.begin(), [](unsigned char c) { return std::toupper(c); });
  auto text = fmt::format(
      "/* The tuned parameters of {}, which took {:.4g} ms. */\n#ifndef {}_TUNED_H\n#define "
      "{}_TUNED_H\n\n"
      "/* For the kernel: include this file first. */\n{}\n/* For the host. Sizes count "
      "work-items. */\n",
      program.kernel_name, winner.standing.time_ms, prefix, prefix,
      spec::definition_lines(definitions));
  const auto define = [&](const std::string& name, const auto& value) {
    text += fmt::format("#define {}_{} {}\n", prefix, name, value);
  };
  define("DEVICE", c_literal(winner.subject.device.name));
  const auto dispatches = specification.dispatches(program, set);
  if (program.launches) define("LAUNCHES", dispatches.size());
  for (std::size_t i = 0; i < dispatches.size(); ++i) {
    const auto& [kernel_name, launch, arguments] = dispatches[i];
    const auto name = program.launches ? fmt::format("LAUNCH_{}_", i) : "";
    define(name + "WORK_DIM", launch.dimensions);
    define(name + "GLOBAL_SIZE", fmt::format("{{{}}}", fmt::join(launch.global, ", ")));
    define(name + "LOCAL_SIZE", fmt::format("{{{}}}", fmt::join(launch.local, ", ")));
    if (!program.launches) continue;
    define(name + "KERNEL", c_literal(kernel_name));
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const auto* index = std::get_if<spec::ArgumentIndex>(&arguments[at]);
      define(fmt::format("{}{}_{}", name, index != nullptr ? "ARGUMENT" : "VALUE", at),
             index != nullptr ? std::to_string(index->value)
                              : std::to_string(std::get<std::int32_t>(arguments[at])));
    }
  }
  for (std::size_t i = 0; i < specification.arguments.size(); ++i) {
    const auto& argument = specification.arguments[i];
    if (!argument.has_data())
      define(fmt::format("ARGUMENT_{}_BYTES", i), specification.bytes(argument, set));
  }
  define("COMPILER_OPTIONS", c_literal(program.options));
  if (const auto options = build_options(program, definitions)) {
    text +=
        "/* Those options and the parameters, for a kernel that does not include this file. */\n";
    define("BUILD_OPTIONS", c_literal(*options));
  }
  return text + "\n#endif\n";
}

}  // namespace

std::string opencl_header(std::vector<db::Winner> winners) {
  const auto is_ours = [](const db::Winner& winner) {
    return kernels::native::kernel_of(winner.subject.problem) != nullptr;
  };
  for (auto& winner : winners) {
    if (auto problem = runnable_problem(winner.subject)) winner.subject.problem = *problem;
  }
  std::erase_if(winners, [&](const db::Winner& winner) {
    return !is_ours(winner) && !winner.subject.problem.user_kernel;
  });
  if (winners.empty()) {
    throw JobError(
        "nothing to export: no winner is stored for such a problem of our own kernels, or for a T1 "
        "file as it is now; tune it first. CLBlast's kernels take --format header");
  }
  require_one_choice(winners);
  order_by_merit(winners);
  const auto& winner = winners.front();
  if (winner.has_failed)
    throw JobError("nothing to export: the winner failed a later check; tune again");
  if (!winner.verified) log::warning("this winner is imported, and not verified here.");
  if (is_ours(winner)) return native_export(winner);
  return header_for(winner, winner.subject.problem.user_kernel->spec());
}

}  // namespace tuner::app
