#include "kernels/native/recipe.hpp"

#include <fmt/format.h>

#include <climits>
#include <sstream>

#include "configs/configs.hpp"
#include "kernels/spec/program_text.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::native {
namespace {

std::string text_of(const Variant& variant) {
  return std::string(embedded_config(variant.recipe + ".json"));
}

Slot slot_of(const std::string& declaration) {
  static const std::map<std::string, Type> types{{"buffer", Type::buffer},
                                                 {"int", Type::int32},
                                                 {"long", Type::int64},
                                                 {"ulong", Type::uint64},
                                                 {"real", Type::real}};
  std::istringstream words(declaration);  // "int batch = 1"
  std::string type;
  std::string name;
  std::string equals;
  std::string value;
  words >> type >> name >> equals >> value;
  return {types.at(type), name, parse_number<std::int64_t>(value)};
}

}  // namespace

std::string Variant::source() const {
  std::string text(embedded_config("prelude.cl"));
  for (const auto& name : Entry(text_of(*this), recipe).items_at("Sources"))
    (text += "\n") += embedded_config(name.text());
  return text;
}

std::string Variant::fingerprint() const {
  return tuner::fingerprint(fmt::format("{}{}{}", text_of(*this), source(), fmt::join(table, " ")));
}

Recipe::Recipe(const Variant& variant, const Configuration& set, const Shape& sizes)
    : constants(overlay(variant.definitions, set)) {
  const Entry file(text_of(variant), variant.recipe);
  const auto derived = parse_json(text_of(variant), variant.recipe)["Definitions"];
  for (const auto& [name, text] : derived.items())
    constants[name] = as_value(Expression(text, {}, overlay(sizes, constants)).evaluate({}));
  auto compiled = constants;
  for (const auto& name : file.items_at("LaunchOnly")) compiled.erase(name.text());
  definitions = spec::definition_lines(compiled) + "\n";
  for (const auto& line : file.items_at("About")) about.push_back(line.text());

  Scope scope{.constants = constants};
  for (const auto& declaration : file.items_at("Arguments")) {
    if (slots.emplace_back(slot_of(declaration.text())).is_integer())
      scope.variables.push_back(slots.back().name);
  }
  if (const auto rule = file.find("Requires")) {
    auto text = rule->text();
    for (const auto& extent : file.items_at("Extents")) {
      extents.push_back({extent.at("Name").text(), extent.at("Is").expression(scope)});
      text += fmt::format(" and {} <= {}", extents.back().expression.text(), INT_MAX);
    }
    requirement.emplace(text, scope);
  }
  for (const auto& value : file.items_at("Values")) {
    values.push_back({value.at("Name").text(), value.at("Is").expression(scope)});
    scope.variables.push_back(values.back().name);
  }
  for (const auto& buffer : file.items_at("Scratch")) {
    scratch_bytes.push_back({buffer.at("Name").text(), buffer.at("Bytes").expression(scope)});
    slots.push_back({Type::scratch, scratch_bytes.back().name});
  }
  for (const auto& value : file.items_at("Expects"))
    expectations.push_back({value.at("Name").text(), value.at("Is").expression(scope)});
  if (const auto name = file.find("Table")) slots.push_back({Type::table, name->text()});

  std::vector<std::string> names;
  for (const auto& slot : slots) names.push_back(slot.name);
  setup = spec::read_sequence(file.items_at("Setup"), file, scope, names);
  launches = spec::read_sequence(file.items_at("Launches"), file, scope, names);
}

std::optional<Launches> Recipe::launches_of(const Shape& integers) const {
  Launches made;
  std::vector<Operand> variables;
  for (const auto& slot : slots) {
    if (!slot.is_integer()) continue;
    const bool is_omitted = slot.unbatched && !integers.contains(slot.name);
    variables.emplace_back(made.integers[slot.name] =
                               is_omitted ? *slot.unbatched : integer(integers, slot.name));
  }
  if (requirement && !requirement->holds(variables)) return std::nullopt;
  const auto whole = [&](const Expression& expression) {
    return static_cast<std::int64_t>(spec::value_of(expression, variables));
  };
  for (const auto& value : values) variables.push_back(value.expression.evaluate(variables));
  for (const auto& [name, elements] : extents)
    made.least_bytes[name] = whole(elements) * integer(constants, "STORED_BYTES");
  for (const auto& [name, bytes] : scratch_bytes) made.least_bytes[name] = whole(bytes);
  made.setup = setup->unroll(variables);
  made.run = launches->unroll(variables);
  return made;
}

}  // namespace tuner::kernels::native
