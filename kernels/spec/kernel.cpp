#include "kernels/spec/kernel.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <list>
#include <numeric>

#include "kernels/spec/executor.hpp"
#include "kernels/spec/program_text.hpp"
#include "kernels/spec/reference.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

namespace fs = std::filesystem;

constexpr const char* identity_argument = "source";

// Stands for the library among a result's keys. Trials that other checks have judged are not
// reused.
constexpr const char* checks_version = "source, checks 2";

constexpr double most_planned_passes = 20;  // further repeats are brief

std::list<SourceKernel>& opened() {
  static std::list<SourceKernel> kernels;
  return kernels;
}

// The names that the program, the launch or another parameter's value reads.
std::set<std::string> names_in_use(const Specification& specification, const std::string& source) {
  auto names = identifiers_in(source);
  names.merge(identifiers_in(specification.program.options));
  const auto& launches = specification.program.launches;
  auto sizes = launches ? launches->expressions() : specification.program.launch.expressions();
  for (const auto& argument : specification.arguments) {
    if (argument.own_count) sizes.push_back(*argument.own_count);
  }
  const auto& parameters = specification.parameters.in_order();
  for (const auto& size : sizes) {
    for (const auto index : size.variables()) {
      if (index < parameters.size()) names.insert(parameters[index].name);  // else a loop's counter
    }
  }
  for (const auto& parameter : parameters) {
    for (const auto& value : parameter.values) {
      if (const auto* words = std::get_if<std::string>(&value)) names.merge(identifiers_in(*words));
    }
  }
  return names;
}

ProgramText source_of(const Program& program, const fs::path& folder) {
  std::vector<fs::path> folders;
  for (const auto& base : {folder, fs::path()}) {
    for (const auto& named : program.include_folders) folders.push_back(base / named);
    folders.push_back(base);
  }
  return read_program(locate_file(program.file, folder), folders);
}

// The text is part of stored results' keys, so it must stay the same for the same file.
std::string comparison_identity(const Argument& argument) {
  const auto& tolerance = argument.tolerance;
  auto text =
      argument.type.is_real() || tolerance.threshold ? tolerance.text() : "none for integers";
  if (argument.comparison != Comparison::elements)
    text += fmt::format(" as {}", static_cast<int>(argument.comparison));
  for (const auto& field : argument.fields)
    text += fmt::format(" {}x{}", field.scalars, field.scalar_name());
  return text;
}

// False if the user's files do not allow the step.
bool attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::vector<fs::path> files_of(const fs::path& description) {
  if (std::error_code absent; !fs::is_regular_file(description, absent)) return {};
  std::vector files{description};
  const auto folder = description.parent_path();
  std::optional<Specification> specification;
  if (!attempt([&] { specification.emplace(read_file(description), description); })) return files;
  for (const auto& program : {std::optional(specification->program), specification->reference}) {
    if (!program) continue;
    attempt([&] {
      files.push_back(locate_file(program->file, folder));
      std::ranges::copy(source_of(*program, folder).files, std::back_inserter(files));
    });
  }
  for (const auto& argument : specification->arguments) {
    for (const auto& entry : {std::optional(argument.entry), argument.expected}) {
      attempt([&] {
        if (entry && is_from_file(*entry))
          files.push_back(locate_file(entry->at("DataSource"), folder));
      });
    }
  }
  return files;
}

bool names_a_file(const std::string& word) {
  return lower_case(word).ends_with(".json") || word.find('/') != std::string::npos;
}

bool is_source(const Problem& problem) {
  return problem.precision == Precision::unstated && problem.arguments.contains(identity_argument);
}

const SourceKernel& SourceKernel::open(const fs::path& path) {
  const auto known =
      std::ranges::find(opened(), fs::absolute(path).lexically_normal(), &SourceKernel::path);
  return known != opened().end() ? *known : opened().emplace_back(path);
}

const SourceKernel* SourceKernel::of(const Problem& problem) {
  const auto found = std::ranges::find_if(opened(), [&](const SourceKernel& kernel) {
    return kernel.name() == problem.kernel && kernel.problem_.arguments == problem.arguments;
  });
  return found == opened().end() ? nullptr : &*found;
}

const SourceKernel* SourceKernel::reopen(const Problem& problem, const fs::path& path) {
  try {
    std::error_code absent;
    if (is_source(problem) && of(problem) == nullptr && fs::is_regular_file(path, absent))
      open(path);
  } catch (const InputError& error) {
    log::info("Note: {}", error.what());
  }
  return of(problem);
}

SourceKernel::SourceKernel(const fs::path& path)
    : path_(fs::absolute(path).lexically_normal()),
      text_(read_file(path)),
      specification_(text_, path.string()),
      info_{.name = specification_.program.kernel_name, .precisions = {Precision::unstated}},
      problem_{.kernel = info_.name, .precision = Precision::unstated} {
  const auto& parameters = specification_.parameters;
  const auto first = parameters.first(1);
  if (first.empty()) specification_.file.fail("no configuration meets the Conditions");

  attach(attachment::problem, text_);
  attach(attachment::types, "");
  for (const auto& role : InputSet::all_attachments()) attach(role, "");
  auto identity = attach_program(attachment::program, specification_.program);
  identity += attach_arguments();
  if (specification_.reference)
    identity += attach_program(attachment::reference, *specification_.reference);
  if (!specification_.has_reference_data()) identity += to_text(first.front());
  for (const auto& [name, sizes] : parameters.scope().lists) {
    for (const auto& size : sizes) identity += " " + to_text(size);
  }
  problem_.arguments[identity_argument] = fingerprint(identity);
}

// In memory: nothing is left behind by a command that is killed.
void SourceKernel::attach(const std::string& role, const std::string& content) {
  const auto& file = attached_.emplace_back(memfd_create("tuner", MFD_CLOEXEC));
  const auto& path = problem_.attachments[role] =
      fmt::format("/proc/{}/fd/{}", getpid(), file.get());
  if (!(std::ofstream(path, std::ios::binary) << content).flush())
    throw JobError(
        fmt::format("cannot keep the data of {}: {}", path_.string(), std::strerror(errno)));
}

std::string SourceKernel::attach_program(const std::string& role, const Program& program) {
  const auto source = source_of(program, path_.parent_path());
  attach(role, source.text);
  return join({source.fingerprint, program.kernel_name, program.options, program.launch.identity()},
              "\n") +
         (program.launches ? program.launches->identity() : "");
}

std::string SourceKernel::attach_arguments() {
  auto identity = std::to_string(specification_.shared_bytes);
  const auto scope = specification_.parameters.scope_of_lists();
  for (std::size_t i = 0; i < specification_.arguments.size(); ++i) {
    const auto& argument = specification_.arguments[i];
    const auto& type = argument.type;
    identity += fmt::format("\n{} {} {} {} {}", static_cast<int>(type.kind), type.scalar_bytes,
                            type.scalars, static_cast<int>(argument.memory), argument.is_written);
    if (!argument.has_data()) {
      identity += argument.own_count ? argument.own_count->text() : std::to_string(*argument.count);
      continue;
    }
    Filling filling{type, argument.count, i, scope, path_.parent_path()};
    auto data = filled(argument.entry, filling);
    identity += fingerprint(data) + (argument.may_vary ? "" : " fixed");
    attach(attachment::data(i), data);
    const auto bytes = static_cast<double>(data.size());
    footprint_.largest_bytes = std::max(footprint_.largest_bytes, bytes);
    footprint_.total_bytes += argument.is_written ? 2 * bytes : bytes;
    if (!argument.is_compared) continue;

    filling.count = data.size() / type.bytes();
    data = argument.expected ? filled(*argument.expected, filling) : "";
    identity += fingerprint(data) + comparison_identity(argument);
    attach(attachment::expected(i), data);
  }
  return identity;
}

std::unique_ptr<ConstrainedSpace> SourceKernel::space(const Device* device) const {
  const auto& parameters = specification_.parameters;
  if (device == nullptr) return parameters.space();
  // Those of Launches may never take place, so they are left to fail.
  if (specification_.program.launches) return parameters.space();
  return parameters.space(
      {specification_.program.launch.group_limit(device->max_work_group_size, parameters.scope())});
}

std::string SourceKernel::remark(const Problem& /*problem*/) const {
  const auto source = read_whole_file(problem_.attachments.at(attachment::program));
  const auto used = names_in_use(specification_, source);
  const auto redefined = unconditional_definitions(source);
  std::vector<std::string> lines;
  for (const auto& [name, values] : specification_.parameters.in_order()) {
    if (!used.contains(name)) {
      lines.push_back(fmt::format(
          "The parameter {} is unused: the source never reads it, and no size depends on it.",
          name));
    } else if (redefined.contains(name)) {
      lines.push_back(
          fmt::format("The source defines {0} itself, which overrides the parameter; put that "
                      "under #ifndef {0}.",
                      name));
    }
  }
  return join(lines, "\n");
}

Job SourceKernel::plan(const Problem& problem, const Device& /*device*/,
                       const Configuration& current) const {
  const auto passes =
      std::accumulate(checks_.verification.begin(), checks_.verification.end(), 0.0,
                      [](double sum, const Check& check) { return sum + check.runs; });
  return {.problem = problem,
          .baseline = current,
          .trial_checks = checks_.each_trial,
          .checks = checks_.verification,
          .verifies_leaders = true,
          .verification = {.turns = std::min(passes, most_planned_passes),
                           .builds_beside = checks_.builds}};
}

Installation SourceKernel::establish(Runner& runner, const Device& device,
                                     const Limits& limits) const {
  auto [installation, checks] =
      establish_reference({specification_, problem_, *space(&device), device, runner, limits});
  checks_ = std::move(checks);
  installation.software = {checks_version, path_, specification_.program.options};
  return installation;
}

std::unique_ptr<Executor> SourceKernel::make_executor(const Problem& problem,
                                                      const opencl::Queue& queue) const {
  return spec::make_executor(problem, queue);
}

}  // namespace tuner::kernels::spec
