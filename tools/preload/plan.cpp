#include "tools/preload/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "tools/preload/memory_file.hpp"

namespace tuner::preload {

// As one string, since a plan can have many thousands.
void to_json(nlohmann::json& json, const Call& call) {
  json = fmt::format("{} {} {}", call.name(), call.precision, fmt::join(call.fields, " "));
}

void from_json(const nlohmann::json& json, Call& call) {
  const auto& text = json.get_ref<const std::string&>();
  const auto name = text.substr(0, text.find(' '));
  call.routine = routine_name(name);
  char* rest = nullptr;
  call.precision = static_cast<std::int32_t>(std::strtol(&text[name.size()], &rest, 10));
  for (auto& field : call.fields) field = static_cast<std::int32_t>(std::strtol(rest, &rest, 10));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelPlan, name, table, parameters, why_kept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TablePlan, name, sets, calls, single_serves, why_kept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, name, platform, platform_version, driver, place,
                                   library, build_options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SubstituteLaunch, kernel, global, local, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Substitute, key, name, definitions, scratch_bytes, launches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, identity, precision, kernels, dispatch_tables,
                                   substitutes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, verbose, targets, gemm_source)

namespace {

constexpr const char* plan_variable = "TUNER_PLAN";
constexpr std::size_t most_inline_bytes = 64'000;

}  // namespace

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
