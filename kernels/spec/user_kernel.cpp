#include "kernels/spec/user_kernel.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <numeric>

#include "kernels/spec/executor.hpp"
#include "kernels/spec/program_text.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr const char* identity_argument = "source";

// Takes the place of a library's version in a result's key, so that trials which another version
// of the checks has judged are not reused.
constexpr const char* checks_version = "source, checks 2";

constexpr double most_planned_passes = 20;  // further repeats are brief

// The names that the source, the options, a size or a parameter's value reads.
std::set<std::string> names_in_use(const KernelSpec& spec) {
  const auto& program = spec.program;
  auto sizes = program.launches ? program.launches->identity() : program.launch.identity();
  for (const auto& argument : spec.arguments) {
    if (argument.own_count) sizes += " " + argument.own_count->text();
  }
  std::ranges::replace(sizes, '/', ' ');  // here "//" divides, and begins no comment
  auto names = identifiers_in(program.source);
  names.merge(identifiers_in(program.options));
  names.merge(identifiers_in(sizes));
  for (const auto& parameter : spec.parameters.list) {
    for (const auto& value : parameter.values) {
      if (const auto* words = std::get_if<std::string>(&value)) names.merge(identifiers_in(*words));
    }
  }
  return names;
}

// The identity's text is part of stored results' keys, so it must stay the same for the same
// kernel.
std::string program_identity(const Program& program) {
  return join({program.source_fingerprint, program.kernel_name, program.options,
               program.launch.identity()},
              "\n") +
         (program.launches ? program.launches->identity() : "");
}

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

}  // namespace

bool is_source(const Problem& problem) {
  return problem.precision == Precision::unstated && problem.arguments.contains(identity_argument);
}

UserKernel::UserKernel(KernelSpec spec, const ArgumentData& data, std::filesystem::path path,
                       std::optional<Entry> t1_file)
    : spec_(std::move(spec)),
      path_(std::move(path)),
      t1_file_(std::move(t1_file)),
      info_{.name = spec_.program.kernel_name, .precisions = {Precision::unstated}},
      problem_{.kernel = info_.name, .precision = Precision::unstated} {
  attach(attachment::spec, serialise(spec_));
  attach(attachment::types, "");
  for (const auto& role : InputSet::all_attachments()) attach(role, "");
  auto identity = program_identity(spec_.program) + attach_arguments(data);
  if (spec_.reference) identity += program_identity(*spec_.reference);
  if (!spec_.has_reference_data()) identity += to_text(spec_.parameters.first(1).at(0));
  for (const auto& size : spec_.parameters.problem_size.value_or(std::vector<Value>()))
    identity += " " + to_text(size);
  problem_.arguments[identity_argument] = fingerprint(identity);
}

Problem UserKernel::problem() const {
  auto problem = problem_;
  problem.user_kernel = shared_from_this();
  return problem;
}

// The file is in memory, so a command that is killed leaves nothing behind.
void UserKernel::attach(const std::string& role, const std::string& content) {
  const auto& file = attached_.emplace_back(memfd_create("tuner", MFD_CLOEXEC));
  const auto& path = problem_.attachments[role] =
      fmt::format("/proc/{}/fd/{}", getpid(), file.get());
  if (!(std::ofstream(path, std::ios::binary) << content).flush())
    throw JobError(
        fmt::format("cannot keep the data of {}: {}", path_.string(), std::strerror(errno)));
}

std::string UserKernel::attach_arguments(const ArgumentData& data) {
  auto identity = std::to_string(spec_.shared_bytes);
  for (std::size_t i = 0; i < spec_.arguments.size(); ++i) {
    const auto& argument = spec_.arguments[i];
    const auto& type = argument.type;
    identity += fmt::format("\n{} {} {} {} {}", static_cast<int>(type.kind), type.scalar_bytes,
                            type.scalars, static_cast<int>(argument.memory), argument.is_written);
    if (!argument.has_data()) {
      identity += argument.own_count ? argument.own_count->text() : std::to_string(*argument.count);
      continue;
    }
    auto content = data.initial(i);
    identity += fingerprint(content) + (argument.may_vary ? "" : " fixed");
    attach(attachment::data(i), content);
    const auto bytes = static_cast<double>(content.size());
    footprint_.largest_bytes = std::max(footprint_.largest_bytes, bytes);
    footprint_.total_bytes += argument.is_written ? 2 * bytes : bytes;
    if (!argument.is_compared) continue;

    content = argument.has_expected_data ? data.expected(i, content.size() / type.bytes()) : "";
    identity += fingerprint(content) + comparison_identity(argument);
    attach(attachment::expected(i), content);
  }
  return identity;
}

std::unique_ptr<ConstrainedSpace> UserKernel::space(const Device* device) const {
  const auto& parameters = spec_.parameters;
  if (device == nullptr) return parameters.space();
  // A step of Launches may be skipped, so its work-group's size rules out no configuration.
  if (spec_.program.launches) return parameters.space();
  return parameters.space(
      {spec_.program.launch.group_limit(device->max_work_group_size, parameters.scope())});
}

std::string UserKernel::remark(const Problem& /*problem*/) const {
  const auto used = names_in_use(spec_);
  const auto redefined = unconditional_definitions(spec_.program.source);
  std::vector<std::string> lines;
  for (const auto& [name, values] : spec_.parameters.in_order()) {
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

Job UserKernel::plan(const Problem& problem, const Device& /*device*/,
                     const Configuration& current) const {
  if (!problem.check_plan)
    throw std::logic_error(name() + " is planned before its reference has run");
  const auto& checks = *problem.check_plan;
  const auto passes =
      std::accumulate(checks.verification.begin(), checks.verification.end(), 0.0,
                      [](double sum, const Check& check) { return sum + check.runs; });
  return {.problem = problem,
          .baseline = current,
          .trial_checks = checks.each_trial,
          .checks = checks.verification,
          .verifies_leaders = true,
          .verification = {.turns = std::min(passes, most_planned_passes),
                           .builds_beside = checks.builds}};
}

Reference UserKernel::establish(Runner& runner, const Device& device, const Limits& limits) const {
  auto reference = establish_reference({spec_, problem(), *space(&device), device, runner, limits});
  reference.installation.software = {checks_version, path_, spec_.program.options};
  return reference;
}

std::unique_ptr<Executor> UserKernel::make_executor(const Problem& problem,
                                                    const Backend& backend) const {
  return spec::make_executor(problem, backend);
}

}  // namespace tuner::kernels::spec
