#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

using Unit = LaunchRule::Unit;

constexpr int deepest_loop = 8;

Expression along(const Entry& sizes, std::size_t axis, const Scope& scope) {
  const auto size = axis == 0 ? sizes.at("X") : sizes.find(axis_names.at(axis));
  return size ? size->expression(scope) : Expression("1", scope);
}

// Without a LocalSize it is Kernel Tuner's parameter, or else the driver's choice.
Expression local_along(const Entry& group, Unit unit, std::size_t axis, const Scope& scope) {
  if (unit == Unit::groups || group.find("LocalSize"))
    return along(group.at("LocalSize"), axis, scope);
  const auto name = "block_size_" + lower_case(axis_names.at(axis));
  if (unit == Unit::problem && std::ranges::count(scope.variables, name) > 0) return {name, scope};
  return {axis == 0 ? "0" : "1", scope};
}

Unit stated_unit(const Entry& kernel, Language language) {
  const auto type = kernel.find("GlobalSizeType");
  if (!type) return language == Language::cuda ? Unit::groups : Unit::items;
  return type->keyword({"OpenCL", "CUDA", "Vulkan"}) == "OpenCL" ? Unit::items : Unit::groups;
}

// Kernel Tuner goes by ProblemSize and never reads GlobalSize, so its files hold anything there.
Unit unit_of(const Entry& kernel, const Scope& scope, Language language) {
  const auto global = kernel.find("GlobalSize");
  const bool has_divisors = std::ranges::any_of(axis_names, [&](const std::string& axis) {
    return kernel.find("GridDiv" + axis).has_value();
  });
  const bool has_its_names = std::ranges::count(scope.variables, "block_size_x") > 0;
  if (kernel.find("ProblemSize") &&
      (has_divisors || !global ||
       (has_its_names && global->at("X").text().find("ProblemSize") == std::string::npos)))
    return Unit::problem;
  return stated_unit(kernel, language);
}

LaunchRule read_rule(Unit unit, const Entry& grid, const Entry& group, const Scope& scope) {
  LaunchRule rule{unit};
  const auto problem = grid.items_at("ProblemSize");
  const auto local = group.find("LocalSize");
  for (std::size_t i = 0; i < axis_names.size(); ++i) {
    LaunchRule::Axis axis{local_along(group, unit, i, scope), Expression("1", scope)};
    if (unit != Unit::problem) {
      axis.extent = along(grid.at("GlobalSize"), i, scope);
    } else if (i < problem.size()) {
      axis.extent = problem[i].expression(scope);
      const auto divisors = grid.items_at("GridDiv" + axis_names.at(i));
      for (const auto& divisor : divisors) axis.divisors.push_back(divisor.expression(scope));
      if (divisors.empty()) axis.divisors.push_back(axis.local);
    }
    const auto& name = axis_names.at(i);
    if (unit == Unit::problem ? i < problem.size() || axis.local.text() != "1"
                              : grid.at("GlobalSize").find(name) || (local && local->find(name)))
      rule.dimensions = static_cast<unsigned>(i) + 1;
    rule.axes.push_back(std::move(axis));
  }
  return rule;
}

struct StepReader {
  const Entry& usual;
  const std::vector<std::string>& names;
  Language language;

  [[nodiscard]] std::vector<Step> steps(const std::vector<Entry>& entries, const Scope& scope,
                                        int depth) const {
    std::vector<Step> all;
    for (const auto& entry : entries) {
      const bool has_body = entry.find("For") || entry.find("Launches");
      auto& step = all.emplace_back(has_body ? group(entry, scope, depth) : launch(entry, scope));
      if (const auto condition = entry.find("When")) step.condition = condition->expression(scope);
    }
    return all;
  }

  [[nodiscard]] Step group(const Entry& entry, const Scope& scope, int depth) const {
    if (depth == deepest_loop) entry.fail(fmt::format("loops nest at most {} deep", deepest_loop));
    if (entry.find("For") || entry.find("Range")) return loop(entry, scope, depth);
    return {.body = steps(entry.at("Launches").items(), scope, depth + 1)};
  }

  [[nodiscard]] Step loop(const Entry& entry, Scope scope, int depth) const {
    Step step{.counter = entry.at("For").identifier()};
    if (std::ranges::count(scope.variables, step.counter) +
            std::ranges::count(names, step.counter) >
        0)
      entry.at("For").fail(fmt::format("the name {} is taken", step.counter));
    for (const auto& bound : entry.at("Range").items())
      step.range.push_back(bound.expression(scope));
    if (step.range.size() == 2) step.range.emplace_back("1", scope);
    if (step.range.size() != 3) entry.at("Range").fail("it is [start, end] or [start, end, step]");
    scope.variables.push_back(step.counter);
    step.body = steps(entry.at("Launches").items(), scope, depth + 1);
    return step;
  }

  [[nodiscard]] Step launch(const Entry& entry, const Scope& scope) const {
    const auto having = [&](const char* key) { return entry.find(key) ? entry : usual; };
    Step step{.kernel_name = read_kernel_name(having("KernelName").at("KernelName"), language)};
    const auto unit = entry.find("GlobalSize") ? stated_unit(having("GlobalSizeType"), language)
                                               : unit_of(usual, scope, language);
    step.rule = read_rule(unit, having("GlobalSize"), having("LocalSize"), scope);
    for (const auto& argument : entry.items_at("Arguments")) {
      const auto named = std::ranges::find(names, trimmed(argument.text()));
      if (named == names.end()) {
        step.arguments.emplace_back(argument.expression(scope));
      } else {
        step.arguments.emplace_back(ArgumentIndex{static_cast<std::size_t>(named - names.begin())});
      }
    }
    for (std::size_t i = 0; i < names.size() && !entry.find("Arguments"); ++i) {
      if (!names[i].empty()) step.arguments.emplace_back(ArgumentIndex{i});
    }
    return step;
  }
};

}  // namespace

std::string read_kernel_name(const Entry& name, Language language) {
  constexpr std::size_t longest = 1000;
  static const std::regex instance(
      R"(([A-Za-z_]\w*::)*[A-Za-z_]\w* *<[-\w:<>, *+]*>|([A-Za-z_]\w*::)+[A-Za-z_]\w*)");
  auto text = trimmed(name.text());
  const bool is_instance =
      language == Language::cuda && text.size() < longest && std::regex_match(text, instance);
  return is_instance ? text : name.identifier();
}

LaunchRule read_launch_rule(const Entry& kernel, const Scope& scope, Language language) {
  return read_rule(unit_of(kernel, scope, language), kernel, kernel, scope);
}

Sequence read_sequence(const std::vector<Entry>& launches, const Entry& usual, const Scope& scope,
                       const std::vector<std::string>& names, Language language) {
  return {StepReader{usual, names, language}.steps(launches, scope, 0)};
}

}  // namespace tuner::kernels::spec
