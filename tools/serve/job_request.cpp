#include "tools/serve/job_request.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "tools/serve/filter.hpp"
#include "tools/serve/limits.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"
#include "tuner/measure/objective.hpp"
#include "tuner/search/strategy.hpp"

namespace tuner::service {
namespace {

// Refuses here what the job's command would refuse later. None of these can name a file.
void take_search(Query& query, Words& flags) {
  const auto take = [&](std::string name) {
    auto value = query.take(name);
    std::ranges::replace(name, '_', '-');
    add_flag(flags, "--" + name, value);
    return value;
  };
  if (const auto text = take("budget")) app::parse_duration("--budget", *text);
  if (const auto text = take("evaluations")) app::parse_integer("--evaluations", *text, 1);
  if (const auto text = take("seed")) app::parse_integer("--seed", *text, 0, INT64_MAX);
  if (const auto text = take("strategy")) find_strategy(*text);
  if (const auto text = take("objective")) objective_text(*text);
  if (!kernels::is_built_in_space(take("space").value_or("wide")))
    throw InputError("space is wide or stock");
  for (const auto& [name, flag] : {std::pair("cold", "--cold"),
                                   {"cold_cache", "--cold-cache"},
                                   {"no_early_stop", "--no-early-stop"},
                                   {"retry_failed", "--retry-failed"}}) {
    const auto value = query.take(name).value_or("false");
    if (value != "true" && value != "false")
      throw InputError(fmt::format("{} is true or false, not '{}'", flag, value));
    if (value == "true") flags.emplace_back(flag);
  }
}

void add_fields(Query& query, const Json& object) {
  for (const auto& [name, value] : object.items()) {
    if (name == "problem" && value.is_object()) {
      add_fields(query, value);
    } else if (!value.is_null()) {
      std::vector<std::string> items;
      for (const auto& item : value.is_array() ? value : Json::array({value}))
        items.push_back(item.is_string() ? item.get<std::string>() : dump(item));
      query.add(name, join(items, ","));
    }
  }
}

}  // namespace

Json parse_job(const std::string& body) {
  const auto within_limit = [](int depth, Json::parse_event_t, const Json&) {
    if (depth < limits::job_nesting) return true;
    throw InputError(fmt::format("a job is nested at most {} deep", limits::job_nesting));
  };
  try {
    return Json::parse(body, within_limit);
  } catch (const Json::exception& error) {
    throw InputError("the body is not valid JSON: " + plain_reason(error));
  }
}

JobRequest read_job(const Json& request, const std::vector<Device>& present) {
  if (!request.is_object()) throw InputError(R"(a job is an object, such as {"kernel": "xgemm"})");
  Query query;
  add_fields(query, request);
  auto [selection, flags] = Filter(query);
  const auto named = query.take("device");
  take_search(query, flags);
  query.finish();

  const auto device = present_device(named.value_or("0"), present);
  const auto problems = selection.problem.problems();
  if (problems.size() == 1)
    kernels::require_fit(kernels::kernel_for(problems.front()), problems.front(), device);
  flags.insert(flags.begin(), {"tune", fmt::format("--platform={}", device.platform_index),
                               fmt::format("--device={}", device.index_in_platform)});
  return {device, flags};
}

}  // namespace tuner::service
