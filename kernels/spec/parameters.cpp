#include "kernels/spec/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/spec/program_text.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {

Value typed(const Value& value, const std::string& type, const std::string& place) {
  const auto refuse = [&](const std::string& why) {
    return InputError(fmt::format("{}: '{}' {}", place, to_text(value), why));
  };
  if (type == "string") {
    if (!stays_on_its_line(to_text(value))) throw refuse("cannot stand in a #define");
    return to_text(value);
  }
  if (std::holds_alternative<std::string>(value)) throw refuse("is no " + type);
  const double real = as_real(as_operand(value));
  if (!std::isfinite(real)) throw refuse("is not finite");
  if (type == "float" || type == "double") return real;
  if (type == "bool" && (real == 0 || real == 1)) return real == 1;
  if (type == "bool" || real != std::trunc(real) || (type == "uint" && real < 0))
    throw refuse("is no " + type);
  if (std::holds_alternative<std::int64_t>(value)) return value;
  if (std::abs(real) >= 0x1p63) throw refuse("is too large");
  return static_cast<std::int64_t>(real);
}

Scope Parameters::scope() const {
  Scope scope{.constants = sizes};
  for (const auto& parameter : list) scope.variables.push_back(parameter.name);
  if (problem_size) scope.lists["ProblemSize"] = *problem_size;
  return scope;
}

Scope Parameters::scope_of_lists() const {
  Scope lists{.constants = sizes, .lists = scope().lists};
  for (const auto& parameter : list) lists.lists.emplace(parameter.name, parameter.values);
  return lists;
}

Expression Parameters::formula(const std::string& text, const Configuration* configuration,
                               const std::vector<std::string>& counters) const try {
  Scope known;
  for (const auto& [name, value] : sizes) known.variables.push_back(name);
  std::ranges::copy(counters, std::back_inserter(known.variables));
  if (configuration != nullptr) {
    known.constants = *configuration;
  } else {
    known.lists = scope_of_lists().lists;
  }
  known.lists.erase("ProblemSize");
  return {fmt::format("[{} for ProblemSize in [{}] for problemsize in [ProblemSize]][0]",
                      "(" + text + ")", problem_size_formula.empty() ? "[]" : problem_size_formula),
          known};
} catch (const InputError&) {
  throw InputError(
      fmt::format("the header cannot hold \"{}\", since the items of a list in it depend on a "
                  "size; write it with arithmetic and comparisons alone",
                  text));
}

std::vector<Operand> Parameters::operands(const Configuration& configuration) const {
  std::vector<Operand> all;
  for (const auto& parameter : list) all.push_back(as_operand(configuration.at(parameter.name)));
  return all;
}

std::vector<Parameter> Parameters::in_order() const {
  std::vector<Parameter> all;
  for (auto [name, type, values, usual, is_macro] : list) {
    if (usual) {
      std::erase(values, *usual);
      values.insert(values.begin(), *usual);
    }
    all.push_back({name, std::move(values)});
  }
  return all;
}

std::optional<Configuration> Parameters::defaults() const {
  Configuration all;
  for (const auto& [name, type, values, usual, is_macro] : list) {
    if (!usual && values.size() > 1) return std::nullopt;
    all[name] = usual.value_or(values.front());
  }
  return all;
}

std::vector<Configuration> Parameters::first(std::size_t count) const {
  auto ordered = in_order();
  if (const auto given = defaults(); given && broken_condition(*given) != nullptr) {
    for (std::size_t p = 0; p < list.size(); ++p) {
      std::erase_if(ordered[p].values, [&](const Value& value) {
        return std::ranges::count(list[p].values, value) == 0;
      });
    }
  }
  std::vector<std::vector<std::uint32_t>> every;
  for (const auto& parameter : ordered) {
    auto& indices = every.emplace_back(parameter.values.size());
    std::iota(indices.begin(), indices.end(), 0U);
  }
  const Variant variant("", ordered, std::move(every), conditions);
  std::vector<Configuration> found;
  for (const auto next = variant.enumerate(); found.size() < count;) {
    const auto point = next();
    if (!point) break;
    auto& configuration = found.emplace_back();
    for (std::size_t p = 0; p < point->size(); ++p)
      configuration[ordered[p].name] = ordered[p].values[(*point)[p]];
  }
  return found;
}

std::unique_ptr<ConstrainedSpace> Parameters::space(const std::vector<Expression>& limits) const {
  SpaceDescription description{
      .parameters = scope().variables, .variants = {{.name = "all"}}, .conditions = conditions};
  for (const auto& parameter : list)
    description.variants[0].values[parameter.name] = parameter.values;
  std::ranges::copy(limits, std::back_inserter(description.conditions));
  return std::make_unique<ConstrainedSpace>(description, NamedValues());
}

const Expression* Parameters::broken_condition(const Configuration& configuration) const {
  const auto values = operands(configuration);
  const auto broken = std::ranges::find_if(
      conditions, [&](const Expression& condition) { return !condition.holds(values); });
  return broken == conditions.end() ? nullptr : &*broken;
}

Configuration Parameters::spell(const Configuration& given) const {
  const auto names = scope().variables;
  Configuration spelt;
  for (const auto& [name, value] : given) {
    auto known = std::ranges::find(names, name);
    if (known == names.end()) known = std::ranges::find(names, lower_case(name), lower_case);
    if (known == names.end())
      throw InputError(fmt::format("there is no parameter '{}'; there are {}", name, join(names)));
    spelt[*known] =
        typed(value, list[static_cast<std::size_t>(known - names.begin())].type, *known);
  }
  return spelt;
}

}  // namespace tuner::kernels::spec
