#include "tools/app/export/selector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "configs/configs.hpp"
#include "kernels/spec/program_text.hpp"
#include "tools/app/export/c_text.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

namespace spec = kernels::spec;

// Writes what one set of parameters launches.
class SetCode {
 public:
  SetCode(const spec::KernelSpec& spec, Configuration set)
      : spec_(spec), name_(spec.program.name()), set_(std::move(set)) {}

  [[nodiscard]] std::string in_c(const std::string& text, bool names_lists = false) const {
    std::vector<std::string> variables;
    for (const auto& [name, value] : spec_.parameters.sizes)
      variables.push_back(fmt::format("{}_cast(double, (sizes).{})", name_, name));
    for (const auto& counter : counters_) variables.push_back("at_" + counter);
    return spec_.parameters.formula(text, names_lists ? nullptr : &set_, counters_)
        .in_c(variables, name_);
  }

  [[nodiscard]] std::string size(const std::string& text, bool names_lists = false) const {
    return fmt::format("{}_size({})", name_, in_c(text, names_lists));
  }

  [[nodiscard]] std::string axis(const spec::LaunchRule& rule, std::size_t i,
                                 bool is_global) const {
    return size(is_global ? rule.global_text(i) : rule.local(i).text());
  }

  // Empty if they hold at all sizes.
  [[nodiscard]] std::string conditions() const {
    std::vector<std::string> tests;
    for (const auto& condition : spec_.parameters.conditions) {
      if (const auto value = in_c(condition.text()); value != "1.0")
        tests.push_back(fmt::format("{}_holds({})", name_, value));
    }
    return join(tests, " && ");
  }

  std::string body() {
    const auto text = conditions().empty() ? "" : "    if (!(" + conditions() + ")) return 0;\n";
    if (spec_.program.launches) return text + statements(spec_.program.launches->steps, "    ");
    spec::Step only{.kernel_name = spec_.program.kernel_name, .rule = spec_.program.launch};
    for (std::size_t i = 0; i < spec_.arguments.size(); ++i) {
      if (spec_.arguments[i].is_passed) only.arguments.emplace_back(spec::ArgumentIndex{i});
    }
    return text + launch(only, "    ");
  }

  std::size_t most_arguments = 1;  // of a launch that has been written

 private:
  [[nodiscard]] std::string require_whole(const Expression& expression) const {
    return fmt::format("if (!{}_is_int({})) return 0", name_, in_c(expression.text()));
  }

  std::string launch(const spec::Step& step, const std::string& indent) {
    std::vector lines{"launch.kernel = " + c_literal(spec::instantiated(step.kernel_name, set_)),
                      fmt::format("launch.work_dim = {}", step.rule->dimensions)};
    for (std::size_t i = 0; i < spec::axis_names.size(); ++i) {
      lines.push_back(fmt::format("launch.global[{}] = {}", i, axis(*step.rule, i, true)));
      lines.push_back(fmt::format("launch.local[{}] = {}", i, axis(*step.rule, i, false)));
    }
    if (spec_.shared_memory)
      lines.push_back("launch.shared_bytes = " + size(spec_.shared_memory->text()));
    const auto count = step.arguments.size();
    most_arguments = std::max(most_arguments, count);
    lines.push_back(fmt::format("launch.argument_count = {}", count));
    for (std::size_t i = 0; i < count; ++i) {
      if (const auto* index = std::get_if<spec::ArgumentIndex>(&step.arguments[i])) {
        lines.push_back(fmt::format("launch.argument[{}] = {}", i, index->value));
      } else {
        lines.push_back(require_whole(std::get<Expression>(step.arguments[i])));
        lines.push_back(
            fmt::format("launch.argument[{0}] = -1, launch.value[{0}] = {1}_cast(int, {2})", i,
                        name_, in_c(std::get<Expression>(step.arguments[i]).text())));
      }
    }
    lines.push_back(fmt::format("if (!{}_add(&launch, launches, room, &count)) return 0", name_));
    return indent + join(lines, ";\n" + indent) + ";\n";
  }

  std::string loop(const spec::Step& step, const std::string& indent) {
    std::string head;
    for (const auto& bound : step.range) head += indent + require_whole(bound) + ";\n";
    head += fmt::format(
        "{0}if (!{1}_holds({5})) return 0;\n"
        "{0}for (double at_{2} = {3}; {5} > 0 ? at_{2} < {4} : at_{2} > {4}; at_{2} += {5}) {{\n",
        indent, name_, step.counter, in_c(step.range[0].text()), in_c(step.range[1].text()),
        in_c(step.range[2].text()));
    counters_.push_back(step.counter);
    const auto body = statements(step.body, indent + "  ");
    counters_.pop_back();
    return head + body + indent + "}\n";
  }

  std::string statements(const std::vector<spec::Step>& steps, const std::string& outer) {
    std::string text;
    for (const auto& step : steps) {
      const auto condition = step.condition ? in_c(step.condition->text()) : "";
      if (condition == "0.0") continue;
      const auto indent = step.condition ? outer + "  " : outer;
      if (step.condition) text += fmt::format("{}if ({}_holds({})) {{\n", outer, name_, condition);
      if (step.rule) {
        text += launch(step, indent);
      } else {
        text += step.range.empty() ? statements(step.body, indent) : loop(step, indent);
      }
      if (step.condition) text += outer + "}\n";
    }
    return text;
  }

  const spec::KernelSpec& spec_;
  std::string name_;
  Configuration set_;
  std::vector<std::string> counters_;
};

std::string entry_row(const spec::KernelSpec& at, const Configuration& set, std::size_t number,
                      bool is_checked) {
  std::vector<std::string> sizes;
  for (const auto& [name, value] : at.parameters.sizes)
    sizes.push_back(is_checked ? to_text(value) : "0");
  auto definitions = at.definitions(at.program, set);
  definitions[entry_marker(at.program)] = 1;
  const auto options = build_options(at, set, definitions);
  return fmt::format("    {{{{{}}}, {:d}, {}, {}, {}, {}}},\n", join(sizes), is_checked, number,
                     c_literal(definitions_for_build(at, definitions)),
                     c_literal(at.options(at.program, set)), options ? c_literal(*options) : "0");
}

// The file's defaults, unless they have failed or their program depends on the sizes.
std::optional<Configuration> set_for_other_sizes(const spec::KernelSpec& first,
                                                 const DispatchTable& table) {
  auto set = first.parameters.spell(table.defaults);
  if (table.calls.front().default_ms <= 0 || set != first.parameters.defaults())
    return std::nullopt;
  const auto definitions = first.definitions(first.program, set);
  for (std::size_t i = 0; i < spec::axis_names.size(); ++i) {
    const auto name = lower_case(spec::axis_names.at(i));
    const auto local = first.parameters.formula(first.program.launch.local(i).text(), &set);
    if (definitions.contains("grid_size_" + name) ||
        (definitions.contains("block_size_" + name) && !local.variables().empty()))
      return std::nullopt;
  }
  return set;
}

}  // namespace

std::string macro_prefix(const spec::Program& program) {
  auto prefix = program.name();
  std::ranges::transform(prefix, prefix.begin(), [](unsigned char c) { return std::toupper(c); });
  return prefix;
}

std::string definitions_for_build(const spec::KernelSpec& spec, const NamedValues& definitions) {
  std::string constants;
  const auto factors = spec::unroll_factors(spec.program.source);
  for (const auto& [name, value] : definitions) {
    if (spec.language == Language::cuda && factors.contains(name))
      constants += fmt::format("enum {{ {} = {} }};\n", name, spec::token_text(value));
  }
  return constants + spec::definition_lines(definitions);
}

std::optional<std::string> build_options(const spec::KernelSpec& spec, const Configuration& set,
                                         const NamedValues& definitions) {
  auto options = spec.options(spec.program, set);
  for (const auto& [name, value] : definitions) {
    const auto text = spec::token_text(value);
    if (text.find_first_of(" \"'\\") != std::string::npos) return std::nullopt;
    options += fmt::format(" -D{}={}", name, text);
  }
  return trimmed(options);
}

std::string launch_formula(const spec::KernelSpec& spec, const Configuration& set, bool is_global) {
  const SetCode code(spec, set);
  std::vector<std::string> axes;
  for (std::size_t i = 0; i < spec::axis_names.size(); ++i)
    axes.push_back(code.axis(spec.program.launch, i, is_global));
  if (is_global && !code.conditions().empty())
    axes[0] = code.conditions() + " ? " + axes[0] + " : 0";
  return "{" + join(axes) + "}";
}

std::string bytes_formula(const spec::KernelSpec& spec, const Configuration& set,
                          const spec::Argument& argument) {
  return fmt::format("({} * {})", spec.type(argument, set).bytes(),
                     SetCode(spec, set).size(argument.count_text, !argument.own_count));
}

std::vector<std::string> value_formulas(const spec::KernelSpec& spec, const Configuration& set,
                                        const spec::Argument& argument) {
  std::vector<std::string> formulas;
  for (const auto& value : argument.own_values)
    formulas.push_back(SetCode(spec, set).in_c(value.text()));
  return formulas;
}

std::string selector_code(const std::vector<spec::KernelSpec>& specs, const DispatchTable& table) {
  const auto& first = specs.front();
  std::vector<Configuration> sets;
  const auto number_of = [&](const Configuration& set) {
    if (std::ranges::count(sets, set) == 0) sets.push_back(set);
    return static_cast<std::size_t>(std::ranges::find(sets, set) - sets.begin());
  };
  number_of(first.parameters.spell(table.set_at(table.single())));
  std::string entries;
  for (const auto& at : specs) {
    const auto call = std::ranges::find(table.calls, at.parameters.sizes, &Assignment::shape);
    if (call == table.calls.end()) throw JobError("the stored table lacks some sizes; tune again");
    const auto set = at.parameters.spell(table.set_at(call->set));
    if (at.parameters.broken_condition(set) != nullptr)
      throw JobError("a stored set no longer meets the file's Conditions; tune again");
    entries += entry_row(at, set, number_of(set), true);
  }
  const auto defaults = set_for_other_sizes(first, table);
  if (defaults) entries += entry_row(first, *defaults, number_of(*defaults), false);

  std::string fields;
  for (const auto& [name, value] : first.parameters.sizes) fields += "  size_t " + name + ";\n";
  std::string launches;
  std::string bytes;
  std::string values;
  std::size_t most_arguments = 1;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    SetCode code(first, sets[set]);
    launches += fmt::format("  if (entry->set == {}) {{\n{}  }}\n", set, code.body());
    most_arguments = std::max(most_arguments, code.most_arguments);
    for (std::size_t i = 0; i < first.arguments.size(); ++i) {
      const auto members = value_formulas(first, sets[set], first.arguments[i]);
      for (std::size_t at = 0; at < members.size(); ++at)
        values +=
            fmt::format("  if (entry->set == {} && argument == {} && member == {}) return {};\n",
                        set, i, at, members[at]);
      if (!first.arguments[i].has_only_size()) continue;
      bytes += fmt::format("  if (entry->set == {} && argument == {}) return {};\n", set, i,
                           bytes_formula(first, sets[set], first.arguments[i]));
    }
  }
  return fill_in(embedded_config("selector.h.in"),
                 {{"NAME", first.program.name()},
                  {"FIELDS", fields},
                  {"MOST_ARGUMENTS", std::to_string(most_arguments)},
                  {"LAST", defaults ? "The last entry has the default parameters, for all others."
                                    : "No entry serves others."},
                  {"ENTRIES", entries},
                  {"LAUNCHES", launches},
                  {"BYTES", bytes},
                  {"VALUES", values}});
}

}  // namespace tuner::app
