#include "tuner/space/space_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner {
namespace {

// The order of the parameters in the file is the order in which they are assigned.
using Ordered = nlohmann::ordered_json;

constexpr std::size_t most_values = 10'000;

// The object with its keys in lower case.
Ordered with_keys(const Ordered& object, const std::string& what,
                  const std::vector<std::string>& keys) {
  if (!object.is_object()) {
    throw InputError(fmt::format("{} must be an object with the keys {}", what, join(keys)));
  }
  auto spelt = Ordered::object();
  for (const auto& item : object.items()) {
    const auto key = lower_case(item.key());
    if (std::ranges::find(keys, key) == keys.end()) {
      throw InputError(
          fmt::format("{} has the unknown key '{}'; valid are {}", what, item.key(), join(keys)));
    }
    spelt[key] = item.value();
  }
  return spelt;
}

std::vector<std::string> read_texts(const Ordered& object, const std::string& key) {
  const auto list = object.value(key, Ordered::array());
  if (!list.is_array() || !std::all_of(list.begin(), list.end(),
                                       [](const Ordered& item) { return item.is_string(); })) {
    throw InputError(fmt::format("'{}' must be a list of strings", key));
  }
  return list.get<std::vector<std::string>>();
}

std::vector<Value> read_values(const std::string& name, const Ordered& given) {
  const Json list = given.is_array() ? given : Ordered::array({given});
  if (list.empty() || list.size() > most_values) {
    throw InputError(fmt::format("parameter {} needs 1 to {} values", name, most_values));
  }
  try {
    return list.get<std::vector<Value>>();
  } catch (const InputError& error) {
    throw InputError(fmt::format("parameter {}: {}", name, error.what()));
  }
}

// Adds an object's parameters and constraints to what the variant has inherited.
void extend(VariantDescription& variant, const Ordered& object, std::vector<std::string>& names) {
  const auto parameters = object.value("parameters", Ordered::object());
  if (!parameters.is_object()) throw InputError("'parameters' must map names to lists of values");
  for (const auto& item : parameters.items()) {
    auto name = std::ranges::find(names, lower_case(item.key()), lower_case);
    if (name == names.end()) name = names.insert(name, item.key());
    variant.values[*name] = read_values(item.key(), item.value());
  }
  for (auto& constraint : read_texts(object, "constraints")) {
    variant.constraints.push_back(std::move(constraint));
  }
}

SpaceDescription read_space(const Ordered& given) {
  const auto root =
      with_keys(given, "a space", {"parameters", "constraints", "variants", "features"});
  SpaceDescription space{.features = read_texts(root, "features")};
  VariantDescription common{.name = "all"};
  extend(common, root, space.parameters);

  const auto variants = root.value("variants", Ordered::object());
  if (!variants.is_object()) throw InputError("'variants' must map names to objects");
  for (const auto& item : variants.items()) {
    auto& variant = space.variants.emplace_back(common);
    variant.name = item.key();
    extend(variant, with_keys(item.value(), "variant " + item.key(), {"parameters", "constraints"}),
           space.parameters);
  }
  if (space.variants.empty()) space.variants.push_back(common);

  if (space.parameters.empty()) throw InputError("the space has no parameters");
  for (const auto& variant : space.variants) {
    for (const auto& name : space.parameters) {
      if (!variant.values.contains(name)) {
        throw InputError(fmt::format("variant {} has no values for {}", variant.name, name));
      }
    }
  }
  return space;
}

}  // namespace

SpaceDescription parse_space(std::string_view text, const std::string& source) {
  parse_json(text, source);  // for its account of a syntax error, and its limit
  try {
    return read_space(Ordered::parse(text, nullptr, true, /*ignore_comments=*/true));
  } catch (const InputError& error) {
    throw InputError(source + ": " + error.what());
  }
}

}  // namespace tuner
