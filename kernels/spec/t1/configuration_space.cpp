#include <fmt/core.h>

#include <algorithm>

#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr std::size_t most_parameters = 500;

// Some files write a default as they do the values: "[16]".
Value default_of(const Entry& entry, const std::string& type, const Scope& scope) {
  const bool is_bare = type == "string" && !entry.is_list() && !entry.text().starts_with('[');
  const auto all = is_bare ? std::vector{entry.value()} : entry.values(scope);
  if (all.size() != 1) entry.fail("expected one value");
  return typed(all.front(), type, entry.place());
}

// A size that depends on a parameter is no constant, and then there is no such list.
std::optional<std::vector<Value>> constant_sizes(const Entry& file, const Shape& named) {
  const auto kernel = file.find("KernelSpecification");
  const auto sizes = kernel ? kernel->find("ProblemSize") : std::nullopt;
  if (!sizes) return std::nullopt;
  std::vector<Value> all;
  try {
    for (const auto& size : sizes->items()) all.push_back(size.number({.constants = named}));
  } catch (const InputError&) {
    return std::nullopt;
  }
  return all;
}

TuningParameter read_parameter(const Entry& entry, const Parameters& earlier) {
  const Scope scope{.lists = earlier.scope().lists};
  const auto name = entry.at("Name").identifier();
  const auto type = entry.at("Type").keyword({"int", "uint", "float", "double", "bool", "string"});
  if (std::ranges::count(earlier.list, name, &TuningParameter::name) > 0)
    entry.fail(name + " is given twice");
  if (earlier.sizes.contains(name)) entry.fail(name + " is also the name of one of the Sizes");
  TuningParameter parameter{name, type};
  const auto listed = entry.at("Values");
  const auto place = listed.place();
  for (const auto& value : listed.values(scope))
    parameter.values.push_back(typed(value, type, place));
  if (parameter.values.empty() || parameter.values.size() > longest_list)
    listed.fail(fmt::format("there must be 1 to {} values", longest_list));
  if (const auto usual = entry.find("Default"))
    parameter.default_value = default_of(*usual, type, scope);
  if (const auto define = entry.find("Define")) parameter.is_macro = define->flag();
  return parameter;
}

}  // namespace

Parameters read_parameters(const Entry& file, const std::optional<Shape>& at) {
  const auto sizes = at ? *at : read_sizes(file).front();
  Parameters parameters{.problem_size = constant_sizes(file, sizes), .sizes = sizes};
  if (parameters.problem_size) {
    std::vector<std::string> items;
    for (const auto& size : file.at("KernelSpecification").items_at("ProblemSize"))
      items.push_back(size.text());
    parameters.problem_size_formula = "[" + join(items) + "]";
  }
  const auto space = file.at("ConfigurationSpace");
  if (const auto astray = file.find("Conditions")) astray->fail("it belongs in ConfigurationSpace");
  if (const auto astray = space.find("Constraints");
      astray && !astray->items().empty() && !space.find("Conditions"))
    astray->fail("T1 calls these Conditions");
  const auto list = space.at("TuningParameters");
  if (list.items().empty() || list.items().size() > most_parameters)
    list.fail(fmt::format("there must be 1 to {} parameters", most_parameters));
  for (const auto& entry : list.items())
    parameters.list.push_back(read_parameter(entry, parameters));
  const auto scope = parameters.scope();
  for (const auto& condition : space.items_at("Conditions"))
    parameters.conditions.push_back(condition.at("Expression").expression(scope));
  return parameters;
}

}  // namespace tuner::kernels::spec
