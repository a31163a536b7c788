#include "kernels/spaces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "configs/configs.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tuner/core/entry.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"
#include "tuner/space/space_file.hpp"

namespace tuner::kernels {
namespace {

using Texts = std::vector<std::string>;

std::string path_of(const std::string& kernel, const std::string& name) {
  const auto& folder = find_kernel(kernel).info().folder;
  return (folder.empty() ? kernel : folder) + "/" + name + ".json";
}

Json kernel_file(const std::string& kernel) {
  return parse_json(embedded_config(path_of(kernel, "kernel")), kernel);
}

SpaceDescription built_in_space(const std::string& kernel, const std::string& name) {
  if (!embedded_configs().contains(path_of(kernel, name)))
    throw InputError(fmt::format("{} is not CLBlast's, so it has no {} space", kernel, name));
  return parse_space(embedded_config(path_of(kernel, name)), name);
}

Texts parameter_names(const std::string& kernel) {
  return built_in_space(kernel, "wide").parameters;
}

// What expressions may name besides the parameters.
NamedValues constants(const Problem& problem, const Device* device) {
  NamedValues values = kernel_for(problem).constants(problem);
  values["is_spread"] = problem.covers_spread;
  values["precision"] = std::int64_t{number(problem.precision)};
  values["element_bytes"] = static_cast<std::int64_t>(element_bytes(problem.precision));
  if (device == nullptr)
    return overlay(values, {{"is_cpu", false}, {"nvidia_sm", std::int64_t{0}}});
  return overlay(values, {{"max_work_group_size", device->max_work_group_size},
                          {"max_work_items_x", device->max_work_items.at(0)},
                          {"max_work_items_y", device->max_work_items.at(1)},
                          {"local_memory", device->local_memory},
                          {"compute_units", device->compute_units},
                          {"vector_width", device->float_vector_width},
                          {"is_cpu", device->is_cpu()},
                          {"is_nvidia", !device->nvidia_sm.empty()},
                          {"nvidia_sm", std::int64_t{device->capability()}}});
}

Texts rules(const std::string& kernel, const Device* device) {
  const auto file = kernel_file(kernel);
  auto texts = file.at("rules").get<Texts>();
  if (device != nullptr) {
    for (const auto& limit : file.value("device_limits", Texts{})) texts.push_back(limit);
  }
  return texts;
}

void require_count(const std::string& name, const Value& value) {
  const auto* whole = std::get_if<std::int64_t>(&value);
  if (whole == nullptr || *whole < 0) {
    throw InputError(fmt::format("{} must be a whole number from 0 up, not {}", name, dump(value)));
  }
}

std::string known_name(const std::string& kernel, const Texts& names, const std::string& typed) {
  const auto known = std::ranges::find(names, lower_case(typed), lower_case);
  if (known != names.end()) return *known;
  throw InputError(fmt::format("{} has no parameter '{}'; it has {}", kernel, typed, join(names)));
}

SpaceDescription users_space(const std::string& kernel, const std::string& path,
                             const Configuration& fixed) {
  if (!std::filesystem::exists(path)) {
    throw InputError(fmt::format("unknown space '{}'; choose wide, stock or a JSON file", path));
  }
  auto space = parse_space(read_file(path), path);
  const auto names = parameter_names(kernel);
  for (auto& name : space.parameters) {
    const auto known = known_name(path + ": " + kernel, names, name);
    for (auto& variant : space.variants) {
      auto values = std::move(variant.values.extract(name).mapped());
      for (const auto& value : values) require_count(path + ": " + name, value);
      variant.values[known] = std::move(values);
    }
    name = known;
  }
  for (const auto& name : names) {
    if (std::ranges::find(space.parameters, name) != space.parameters.end()) continue;
    if (!fixed.contains(name)) throw InputError(fmt::format("{} has no values for {}", path, name));
    space.parameters.push_back(name);
    for (auto& variant : space.variants) variant.values[name] = {fixed.at(name)};
  }
  return space;
}

std::unique_ptr<ConstrainedSpace> constrained(SpaceDescription space, const Problem& problem,
                                              const Device* device) {
  const auto file = kernel_file(problem.kernel);
  auto always = rules(problem.kernel, device);
  for (const auto& condition : file.value("launched_if", Texts{})) always.push_back(condition);
  for (auto& variant : space.variants) {
    variant.constraints.insert(variant.constraints.begin(), always.begin(), always.end());
  }
  if (space.features.empty()) space.features = file.value("features", Texts{});
  return std::make_unique<ConstrainedSpace>(space, constants(problem, device));
}

// `names` are the rule's variables.
std::string with_its_values(const Expression& rule, const Texts& names, const NamedValues& values) {
  NamedValues read;
  for (const auto index : rule.variables()) read[names[index]] = values.at(names[index]);
  return read.empty() ? rule.text() : fmt::format("{}, with {}", rule.text(), to_text(read));
}

}  // namespace

bool is_built_in_space(const std::string& choice) {
  return lower_case(choice) == "wide" || lower_case(choice) == "stock";
}

std::unique_ptr<ConstrainedSpace> load_space(const Problem& problem, const std::string& choice,
                                             const Device* device, const Configuration& fixed,
                                             const Texts& more_constraints) {
  if (problem.user_kernel) return problem.user_kernel->space(device);
  auto space = is_built_in_space(choice) ? built_in_space(problem.kernel, lower_case(choice))
                                         : users_space(problem.kernel, choice, fixed);
  for (auto& variant : space.variants)
    std::ranges::copy(more_constraints, std::back_inserter(variant.constraints));
  try {
    return constrained(std::move(space), problem, device);
  } catch (const InputError& error) {
    throw InputError(choice + ": " + error.what());
  }
}

bool meets(const Configuration& set, const Texts& conditions) {
  return std::ranges::all_of(conditions, [&](const std::string& condition) {
    return Expression(condition, {}, set).holds({});
  });
}

std::vector<Configuration> upstream_configurations(const Problem& problem, const Device& device) {
  auto stock = built_in_space(problem.kernel, "stock");
  const auto sampled = kernel_file(problem.kernel).value("sampled_by_stock", Texts{});
  std::erase_if(stock.variants, [&](const VariantDescription& variant) {
    return std::ranges::find(sampled, variant.name) != sampled.end();
  });
  const auto space = constrained(std::move(stock), problem, &device);
  std::vector<Configuration> all;
  const auto next = space->enumerate();
  while (const auto point = next()) {
    auto set = space->configuration(*point);
    if (find_kernel(problem.kernel).defects(set).empty()) all.push_back(std::move(set));
  }
  return all;
}

Configuration spell_parameters(const Problem& problem, const Configuration& given) {
  if (problem.user_kernel) return problem.user_kernel->spec().parameters.spell(given);
  const auto names = parameter_names(problem.kernel);
  Configuration spelt;
  for (const auto& [name, value] : given) {
    const auto known = known_name(problem.kernel, names, name);
    require_count(name, value);
    if (!spelt.emplace(known, value).second) throw InputError(known + " is given twice");
  }
  return spelt;
}

std::optional<Trial> refusal(const Problem& problem, const Device& device,
                             const Configuration& configuration) {
  const auto rule = broken_rule(problem, &device, configuration);
  if (rule.empty()) return std::nullopt;
  return Trial{configuration, Status::build_failed, "not tried, since it breaks the rule " + rule};
}

std::string broken_rule(const Problem& problem, const Device* device,
                        const Configuration& configuration) {
  if (problem.user_kernel) {
    for (const auto& spec : problem.user_kernel->specs()) {
      const auto& parameters = spec.parameters;
      if (const auto* broken = parameters.broken_condition(configuration))
        return with_its_values(*broken, parameters.scope().variables, configuration) +
               (parameters.sizes.empty() ? "" : " at " + describe_shape(parameters.sizes));
    }
    return {};
  }
  const auto known = overlay(constants(problem, device), configuration);
  for (const auto& rule : rules(problem.kernel, device)) {
    if (Expression(rule, {}, known).holds({})) continue;
    Texts names;
    for (const auto& [name, value] : known) names.push_back(name);
    return with_its_values(Expression(rule, names, {}), names, known);
  }
  return {};
}

std::vector<Configuration> starting_points(const Problem& problem, const Device& device,
                                           const std::optional<std::string>& file) {
  if (!file && problem.user_kernel) return {};
  const auto source = file ? *file : path_of(problem.kernel, "starts");
  const Entry groups(file ? read_file(*file) : std::string(embedded_config(source)), source);
  const auto known = constants(problem, &device);
  std::vector<Configuration> starts;
  for (const auto& group : groups.items()) {
    const auto when = group.find("when");
    const auto condition = when ? when->text() : "True";
    const auto computed = group.find("computed");
    const auto formulas = computed ? computed->texts() : std::map<std::string, std::string>();
    for (const auto& set : group.at("parameters").items()) {
      const auto text = set.text();
      try {
        auto start = spell_parameters(problem, parse_assignments(text));
        if (!Expression(condition, {}, known).holds({})) continue;
        for (const auto& [name, formula] : formulas) {
          const auto value = as_value(Expression(formula, {}, overlay(known, start)).evaluate({}));
          start = overlay(start, spell_parameters(problem, {{name, value}}));
        }
        starts.push_back(std::move(start));
      } catch (const std::runtime_error& error) {
        group.fail(error.what());
      }
    }
  }
  return starts;
}

Configuration any_set(const Problem& problem) {
  Configuration set;
  for (const auto& name : parameter_names(problem.kernel)) set[name] = std::int64_t{1};
  return set;
}

Configuration default_set(const Problem& problem, const Device& device) {
  const auto starts = starting_points(problem, device, std::nullopt);
  const auto fit = std::ranges::find_if(
      starts, [&](const Configuration& set) { return !refusal(problem, device, set); });
  return fit == starts.end() ? starts.back() : *fit;
}

}  // namespace tuner::kernels
