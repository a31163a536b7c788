#include "kernels/spec/user_kernel.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <numeric>

#include "kernels/spec/executor.hpp"
#include "kernels/spec/program_text.hpp"
#include "kernels/spec/sizes.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

// Takes the place of a library's version in a result's key, so that trials which another version
// of the checks has judged are not reused.
constexpr const char* checks_version = "source, checks 2";

constexpr double most_planned_passes = 20;  // further repeats are brief
constexpr int most_sets_of_a_kernel = 4;

// Empty unless its type or value follows the parameters.
std::string dependence_identity(const KernelSpec& spec, const Argument& argument) {
  auto text =
      argument.type_parameter ? " " + spec.parameters.list[*argument.type_parameter].name : "";
  for (const auto& value : argument.own_values) text += " " + value.text();
  return text;
}

// Empty for all but images and samplers.
std::string image_identity(const Argument& argument) {
  if (const auto& image = argument.image)
    return fmt::format(" {} {} {} {}", image->type_name(), fmt::join(image->size, " "),
                       static_cast<int>(image->order), image->is_normalized);
  const auto [addressing, is_normalized, is_linear] = argument.sampler;
  if (argument.memory != Argument::Memory::sampler) return {};
  return fmt::format(" {} {} {}", static_cast<int>(addressing), is_normalized, is_linear);
}

// The names that the source, the options, a size or a parameter's value reads.
std::set<std::string> names_in_use(const KernelSpec& spec) {
  const auto& program = spec.program;
  auto sizes = program.launches ? program.launches->identity() : program.launch.identity();
  for (const auto& argument : spec.arguments) {
    if (argument.own_count) sizes += " " + argument.own_count->text();
    sizes += dependence_identity(spec, argument);
  }
  if (program.variant) sizes += " " + program.variant->text();
  if (spec.shared_memory) sizes += " " + spec.shared_memory->text();
  sizes += " " + program.kernel_name;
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

// Why a set's work-groups divide its grid at none of the sizes; empty unless that is so for one of
// the first sets, or with `of_all` for all.
std::string ragged_launch(const std::vector<KernelSpec>& specs, bool of_all) {
  constexpr std::size_t most_tried = 10'000;
  const auto& first = specs.front();
  if (first.program.launches) return {};
  std::vector<Expression> forms;
  for (const auto& each : specs)
    forms.push_back(each.program.launch.divisibility(each.parameters.scope()));
  const auto sets = first.parameters.first(most_tried);
  const auto is_ragged = [&, divides = Expression::any_of(forms)](const Configuration& set) {
    return !divides.holds(first.parameters.operands(set));
  };
  const auto ragged = std::ranges::find_if(sets, is_ragged);
  if (ragged == sets.end() ||
      (of_all && (sets.size() == most_tried || !std::ranges::all_of(sets, is_ragged))))
    return {};
  try {
    (void)first.dispatches(first.program, *ragged);
  } catch (const CandidateFailure& failure) {
    return failure.what();
  }
  return {};
}

// Names the sets that stand in for the defaults as references. They depend on the named sizes, and
// the file's fingerprint may not.
std::string stand_in_identity(const std::vector<KernelSpec>& specs,
                              const std::vector<Reference>& references) {
  std::string text;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const auto& found = references[i].installation;
    const auto& sizes = specs[i].parameters.sizes;
    if (!sizes.empty() && found.facts.at(reference_fact) == Value("first"))
      text += to_text(sizes) + to_text(found.current);
  }
  return text.empty() ? text : ", references " + fingerprint(text);
}

}  // namespace

bool is_source(const Problem& problem) {
  return problem.precision == Precision::unstated && problem.arguments.contains(identity_argument);
}

UserKernel::UserKernel(std::vector<KernelSpec> specs, const ArgumentData& data,
                       std::filesystem::path path, std::optional<Entry> t1_file)
    : specs_(std::move(specs)),
      path_(std::move(path)),
      t1_file_(std::move(t1_file)),
      judge_(data.judge),
      info_{.name = spec().program.name(), .precisions = {Precision::unstated}},
      problem_{.kernel = info_.name, .precision = Precision::unstated} {
  if (const auto cause = ragged_launch(specs_, true); !cause.empty())
    throw InputError(path_.string() + ": no set can be launched: " + cause);
  std::vector<Shape> sizes;
  std::string of_arguments;
  for (const auto& each : specs_) {
    attach(each, attachment::spec, serialise(each));
    attach(each, attachment::types, "");
    attach(each, attachment::restored, "");
    for (const auto& role : InputSet::all_attachments()) attach(each, role, "");
    of_arguments = attach_arguments(each, data);
    sizes.push_back(each.parameters.sizes);
  }
  const auto& parameters = spec().parameters;
  const bool has_names = !parameters.sizes.empty();
  auto identity =
      program_identity(spec().program) + (data.identity ? data.identity() : of_arguments);
  for (const auto& parameter : parameters.list)
    identity += parameter.is_macro ? "" : " no " + parameter.name;
  if (spec().language == Language::cuda) identity += " cuda";
  if (spec().reference) identity += program_identity(*spec().reference);
  if (has_names) {
    for (const auto& [name, values] : parameters.in_order())
      identity += " " + name + to_text(values.front());
  } else {
    if (!spec().has_reference_data()) identity += to_text(parameters.first(1).at(0));
    for (const auto& size : parameters.problem_size.value_or(std::vector<Value>()))
      identity += " " + to_text(size);
  }
  problem_.arguments =
      overlay(sizes_as_arguments(sizes), {{identity_argument, fingerprint(identity)}});
}

Problem UserKernel::problem() const {
  auto problem = problem_;
  problem.user_kernel = shared_from_this();
  if (judge_) problem.judge = std::bind_front(&UserKernel::verdict, shared_from_this());
  return problem;
}

// The file is in memory, so a command that is killed leaves nothing behind.
void UserKernel::attach(const KernelSpec& spec, const std::string& role,
                        const std::string& content) {
  const auto& file = attached_.emplace_back(memfd_create("tuner", MFD_CLOEXEC));
  const auto& path = problem_.attachments[role_at(spec.parameters.sizes, role)] =
      fmt::format("/proc/{}/fd/{}", getpid(), file.get());
  if (!(std::ofstream(path, std::ios::binary) << content).flush())
    throw JobError(
        fmt::format("cannot keep the data of {}: {}", path_.string(), std::strerror(errno)));
}

std::string UserKernel::attach_arguments(const KernelSpec& spec, const ArgumentData& data) {
  auto identity = spec.shared_memory ? spec.shared_memory->text() : "0";
  for (std::size_t i = 0; i < spec.arguments.size(); ++i) {
    const auto& argument = spec.arguments[i];
    const auto& type = argument.type;
    identity += fmt::format("\n{} {} {} {} {}", static_cast<int>(type.kind), type.scalar_bytes,
                            type.scalars, static_cast<int>(argument.memory), argument.is_written);
    identity += dependence_identity(spec, argument) + image_identity(argument) + argument.symbol;
    if (argument.has_only_size())
      identity += argument.own_count ? argument.own_count->text() : std::to_string(*argument.count);
    if (!argument.has_data()) continue;
    auto content = argument.own_values.empty()
                       ? data.initial(spec, i)
                       : spec.own_value(argument, spec.parameters.first(1).front());
    identity += fingerprint(content) + (argument.may_vary ? "" : " fixed");
    attach(spec, attachment::data(i), content);
    const auto bytes = static_cast<double>(content.size());
    footprint_.largest_bytes = std::max(footprint_.largest_bytes, bytes);
    footprint_.total_bytes += argument.is_written ? 2 * bytes : bytes;
    if (!argument.is_compared) continue;

    content =
        argument.has_expected_data ? data.expected(spec, i, content.size() / type.bytes()) : "";
    identity += fingerprint(content) + comparison_identity(argument);
    attach(spec, attachment::expected(i), content);
    if (spec.has_judge) attach(spec, attachment::output(i), "");
  }
  return identity;
}

std::unique_ptr<ConstrainedSpace> UserKernel::space(const Device* device) const {
  std::vector<std::vector<Expression>> by_size;
  for (const auto& each : specs_) {
    auto& rules = by_size.emplace_back(each.parameters.conditions);
    // A step of Launches may be skipped, so its work-group's size rules out no configuration.
    if (device == nullptr || each.program.launches) continue;
    rules.push_back(
        each.program.launch.group_limit(device->max_work_group_size, each.parameters.scope()));
    rules.push_back(each.program.launch.divisibility(each.parameters.scope()));
  }
  auto parameters = spec().parameters;
  parameters.conditions.clear();
  for (std::size_t i = 0; i < by_size.front().size(); ++i) {
    std::vector<Expression> forms;
    for (const auto& rules : by_size) forms.push_back(rules[i]);
    parameters.conditions.push_back(Expression::any_of(forms));
  }
  return parameters.space();
}

// A shape that has no sizes is at the first.
const KernelSpec& UserKernel::spec_at(const Shape& shape) const {
  const auto found = std::ranges::find_if(
      specs_, [&](const KernelSpec& each) { return is_at(shape, each.parameters.sizes); });
  return found == specs_.end() ? spec() : *found;
}

std::string UserKernel::verdict(const Shape& shape) const {
  const auto& at = spec_at(shape);
  const auto files = attachments_at(problem_, at.parameters.sizes);
  std::vector<std::string> outputs(at.arguments.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (at.arguments[i].is_compared) outputs[i] = read_whole_file(files.at(attachment::output(i)));
  }
  return judge_(at, outputs);
}

// A launch that is possible at no size is a failure that the user should hear of.
bool UserKernel::can_serve(const Configuration& set, const Shape& shape) const {
  const auto allows = [&](const KernelSpec& each) {
    try {
      return !each.dispatches(each.program, set).empty();
    } catch (const CandidateFailure&) {
      return false;
    }
  };
  const auto& at = spec_at(shape);
  return at.parameters.broken_condition(set) == nullptr &&
         (allows(at) || std::ranges::none_of(specs_, allows));
}

std::string UserKernel::remark(const Problem& /*problem*/) const {
  const auto used = names_in_use(spec());
  const auto redefined = unconditional_definitions(spec().program.source);
  std::vector<std::string> lines;
  for (const auto& [name, values] : spec().parameters.in_order()) {
    if (!used.contains(name) && name != "kernel_tuner") {
      lines.push_back(fmt::format(
          "The parameter {} is unused: the source never reads it, and no size depends on it.",
          name));
    } else if (redefined.contains(name) && !spec().program.variant) {
      lines.push_back(
          fmt::format("The source defines {0} itself, which overrides the parameter; put that "
                      "under #ifndef {0}.",
                      name));
    }
  }
  if (const auto cause = ragged_launch(specs_, false); !cause.empty())
    lines.push_back("Some sets were left out, since " + cause + ".");
  return join(lines, "\n");
}

Work UserKernel::work(const Problem& problem) const {
  const auto sizes = sizes_of(problem).front();
  const auto at = std::ranges::find(specs_, sizes,
                                    [](const KernelSpec& each) { return each.parameters.sizes; });
  return at == specs_.end() ? Work() : Work{at->operations, at->moved_bytes};
}

Plan UserKernel::plan(const Problem& problem, const Device& /*device*/,
                      const Configuration& /*current*/) const {
  if (!problem.check_plan)
    throw std::logic_error(name() + " is planned before its reference has run");
  const auto& checks = *problem.check_plan;
  const auto passes =
      std::accumulate(checks.verification.begin(), checks.verification.end(), 0.0,
                      [](double sum, const Check& check) { return sum + check.runs; });
  Plan plan{.trial_checks = checks.each_trial,
            .checks = checks.verification,
            .verifies_leaders = true,
            .verification = {
                .turns = std::min(passes / static_cast<double>(specs_.size()), most_planned_passes),
                .builds_beside = checks.builds}};
  if (spec().parameters.sizes.empty()) return plan;
  for (const auto& each : specs_) plan.shapes.push_back({each.parameters.sizes});
  plan.can_serve = std::bind_front(&UserKernel::can_serve, shared_from_this());
  plan.most_sets = std::min(most_sets_of_a_kernel, static_cast<int>(specs_.size()));
  return plan;
}

Configuration UserKernel::baseline_at_all_sizes(const std::vector<Reference>& references) const {
  constexpr std::size_t most_tried = 10'000;
  std::vector<Configuration> sets;
  for (const auto& reference : references) sets.push_back(reference.installation.current);
  std::ranges::copy(spec().parameters.first(most_tried), std::back_inserter(sets));
  const auto found = std::ranges::find_if(sets, [&](const Configuration& set) {
    return std::ranges::all_of(
        specs_, [&](const KernelSpec& each) { return can_serve(set, each.parameters.sizes); });
  });
  if (found != sets.end()) return *found;
  throw JobError(
      "no configuration meets the Conditions and can be launched at all of the Sizes; tune them "
      "apart, with --size");
}

Reference UserKernel::establish(const Problem& wanted, const Device& device, Installation found,
                                Runner& runner, const Limits& limits) const {
  const auto whole = with_criterion(problem(), criterion_of(wanted));
  std::vector<Reference> references;
  for (const auto& each : specs_) {
    const auto& sizes = each.parameters.sizes;
    const auto candidates = specs_.size() == 1 ? space(&device) : each.parameters.space();
    references.push_back(establish_reference(
        {each, whole, *candidates, device, runner, limits, attachments_at(whole, sizes)}));
  }
  auto reference = combined(references, sizes_of(whole));
  if (specs_.size() > 1) reference.installation.current = baseline_at_all_sizes(references);
  reference.installation.software = software();
  reference.installation.software.id += stand_in_identity(specs_, references);
  if (!found.software.id.empty()) reference.installation.software.id += ", " + found.software.id;
  return reference;
}

Software UserKernel::software() const { return {checks_version, path_, spec().program.options}; }

std::unique_ptr<Executor> UserKernel::make_executor(const Problem& problem,
                                                    const Backend& backend) const {
  return spec::make_executor(problem, backend);
}

}  // namespace tuner::kernels::spec
