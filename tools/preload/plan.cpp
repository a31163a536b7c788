#include "tools/preload/plan.hpp"

#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include <algorithm>
#include "tools/preload/memory_file.hpp"

namespace tuner::preload {

// As a list without names, since a plan can have many thousands.
void to_json(nlohmann::json& json, const Rule& rule) {
  const auto& [packed, alignment, detail, least, most, padded_from, tile, padding] = rule.condition;
  json = {rule.routines, rule.set, rule.result, packed, alignment, detail,
          least,         most,     padded_from, tile,   padding};
}

void from_json(const nlohmann::json& json, Rule& rule) {
  auto& [packed, alignment, detail, least, most, padded_from, tile, padding] = rule.condition;
  auto next = json.begin();
  const auto read = [&](auto&... members) { ((next++)->get_to(members), ...); };
  read(rule.routines, rule.set, rule.result, packed, alignment, detail, least, most, padded_from,
       tile, padding);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, name, tables, why_kept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, name, platform, platform_version, driver, place,
                                   library, build_options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Substitute, kernel, routes, rules, sets, result)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, identity, precision, results, sets, groups, substitutes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LocalSize, key, device, driver, local, why_kept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, verbose, targets, local_sizes)

namespace {

constexpr const char* plan_variable = "TUNER_PLAN";
constexpr std::size_t most_inline_bytes = 64'000;

}  // namespace

const Parameters* Substitute::set_for(const tuner_call& call) const {
  const auto fits = [&](const Rule& rule) { return rule.fits(call); };
  const auto route = std::ranges::find_if(routes, fits);
  if (route == routes.end() || route->set == to_clblast) return nullptr;
  const auto rule = std::ranges::find_if(rules, fits);
  return rule == rules.end() ? nullptr : &sets.at(rule->set);
}

Tables Target::tables_for(const tuner_call& call) const {
  Tables tables;
  for (const auto& rules : groups) {
    const auto first = std::ranges::find_if(rules, [&](const Rule& rule) {
      return rule.fits(call) &&
             (rule.result < 0 ||
              results.at(static_cast<std::size_t>(rule.result)).why_kept.empty());
    });
    if (first != rules.end()) tables.insert(sets.at(first->set).begin(), sets.at(first->set).end());
  }
  return tables;
}

void put_in_environment(const Plan& plan) {
  auto text = nlohmann::json(plan).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (text.size() > most_inline_bytes) {
    const auto file = create_memory_file(text.size());
    std::memcpy(file.bytes.data(), text.data(), text.size());
    text = file.address;
  }
  setenv(plan_variable, text.c_str(), 1);
}

void remove_plan_from_environment() { unsetenv(plan_variable); }

std::string_view plan_text_from_environment() {
  const char* value = std::getenv(plan_variable);
  if (value == nullptr) return {};
  if (*value == '{') return strdup(value);
  const auto bytes = map_memory_file(value);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Plan parse_plan(std::string_view text) { return nlohmann::json::parse(text).get<Plan>(); }

}  // namespace tuner::preload
