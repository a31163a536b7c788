#include "kernels/spec/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/spec/program_text.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr std::size_t most_parameters = 500;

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

// Some files write a default as they do the values: "[16]".
Value default_of(const Entry& entry, const std::string& type, const Scope& scope) {
  const bool is_bare = type == "string" && !entry.is_list() && !entry.text().starts_with('[');
  const auto all = is_bare ? std::vector{entry.value()} : entry.values(scope);
  if (all.size() != 1) entry.fail("expected one value");
  return typed(all.front(), type, entry.place());
}

// A size that depends on a parameter is no constant, and then there is no such list.
std::optional<std::vector<Value>> constant_sizes(const Entry& file) {
  const auto kernel = file.find("KernelSpecification");
  const auto sizes = kernel ? kernel->find("ProblemSize") : std::nullopt;
  if (!sizes) return std::nullopt;
  std::vector<Value> all;
  try {
    for (const auto& size : sizes->items()) all.push_back(size.number());
  } catch (const InputError&) {
    return std::nullopt;
  }
  return all;
}

}  // namespace

Parameters::Parameters(const Entry& file) : defaults_(std::in_place) {
  if (auto sizes = constant_sizes(file)) scope_.lists["ProblemSize"] = std::move(*sizes);
  const auto space = file.at("ConfigurationSpace");
  if (const auto astray = file.find("Conditions")) astray->fail("it belongs in ConfigurationSpace");
  if (const auto astray = space.find("Constraints"); astray && !space.find("Conditions"))
    astray->fail("T1 calls these Conditions");
  const auto list = space.at("TuningParameters");
  if (list.items().empty() || list.items().size() > most_parameters)
    list.fail(fmt::format("there must be 1 to {} parameters", most_parameters));
  for (const auto& parameter : list.items()) add(parameter);
  for (const auto& parameter : in_order_) scope_.variables.push_back(parameter.name);
  for (const auto& condition : space.items_at("Conditions"))
    conditions_.push_back(condition.at("Expression").expression(scope_));
}

void Parameters::add(const Entry& parameter) {
  const auto name = parameter.at("Name").identifier();
  const auto type =
      parameter.at("Type").keyword({"int", "uint", "float", "double", "bool", "string"});
  if (!types_.emplace(name, type).second) parameter.fail(name + " is given twice");
  const auto listed = parameter.at("Values");
  auto& values = values_[name];
  const auto place = listed.place();
  for (const auto& value : listed.values(scope_)) values.push_back(typed(value, type, place));
  if (values.empty() || values.size() > longest_list)
    listed.fail(fmt::format("there must be 1 to {} values", longest_list));

  auto ordered = values;
  const auto usual = parameter.find("Default");
  if (usual) {
    const auto value = default_of(*usual, type, scope_);
    std::erase(ordered, value);
    ordered.insert(ordered.begin(), value);
  }
  if (!usual && values.size() > 1) defaults_.reset();
  if (defaults_) (*defaults_)[name] = ordered.front();
  in_order_.push_back({name, std::move(ordered)});
}

Scope Parameters::scope_of_lists() const {
  Scope lists{.lists = scope_.lists};
  lists.lists.insert(values_.begin(), values_.end());
  return lists;
}

std::vector<Operand> Parameters::operands(const Configuration& configuration) const {
  std::vector<Operand> all;
  for (const auto& name : scope_.variables) all.push_back(as_operand(configuration.at(name)));
  return all;
}

std::vector<Configuration> Parameters::first(std::size_t count) const {
  std::vector<std::vector<std::uint32_t>> every;
  for (const auto& parameter : in_order_) {
    auto& indices = every.emplace_back(parameter.values.size());
    std::iota(indices.begin(), indices.end(), 0U);
  }
  const Variant variant("", in_order_, std::move(every), conditions_);
  std::vector<Configuration> found;
  for (const auto next = variant.enumerate(); found.size() < count;) {
    const auto point = next();
    if (!point) break;
    auto& configuration = found.emplace_back();
    for (std::size_t p = 0; p < point->size(); ++p)
      configuration[in_order_[p].name] = in_order_[p].values[(*point)[p]];
  }
  return found;
}

std::unique_ptr<ConstrainedSpace> Parameters::space(const std::vector<Expression>& limits) const {
  SpaceDescription description{.parameters = scope_.variables,
                               .variants = {{.name = "all", .values = values_}},
                               .conditions = conditions_};
  std::ranges::copy(limits, std::back_inserter(description.conditions));
  return std::make_unique<ConstrainedSpace>(description, NamedValues());
}

const Expression* Parameters::broken_condition(const Configuration& configuration) const {
  const auto values = operands(configuration);
  const auto broken = std::ranges::find_if(
      conditions_, [&](const Expression& condition) { return !condition.holds(values); });
  return broken == conditions_.end() ? nullptr : &*broken;
}

Configuration Parameters::spell(const Configuration& given) const {
  const auto& names = scope_.variables;
  Configuration spelt;
  for (const auto& [name, value] : given) {
    auto known = std::ranges::find(names, name);
    if (known == names.end()) known = std::ranges::find(names, lower_case(name), lower_case);
    if (known == names.end())
      throw InputError(fmt::format("there is no parameter '{}'; there are {}", name, join(names)));
    spelt[*known] = typed(value, types_.at(*known), *known);
  }
  return spelt;
}

}  // namespace tuner::kernels::spec
