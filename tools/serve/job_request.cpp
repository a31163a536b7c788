#include "tools/serve/job_request.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "tools/cli/flags/flag_record.hpp"
#include "tools/cli/flags/tune_flags.hpp"
#include "tools/serve/filter.hpp"
#include "tools/serve/limits.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

// None of these can name a file, but for a space.
constexpr std::array search_fields{"budget", "evaluations", "strategy",      "space",
                                   "seed",   "cold",        "no_early_stop", "retry_failed"};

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
  cli::TuneFlags flags;
  cli::FlagRecord record;
  flags.declare(record);
  take_problem(query, flags.problem);
  const auto named = query.take("device");
  for (const std::string field : search_fields) {
    auto flag = "--" + field;
    std::ranges::replace(flag, '_', '-');
    const auto value = query.take(field);
    if (value && field == "space" && !kernels::is_built_in_space(*value))
      throw InputError("space is wide or stock");
    if (value) record.set(flag, *value);
  }
  query.finish();

  const auto device = present_device(named.value_or("0"), present);
  const auto problems = flags.read().problems;
  if (problems.size() == 1)
    kernels::require_fit(kernels::kernel_for(problems.front()), problems.front(), device);
  flags.device.point_at(device);
  return {device, flags.words()};
}

}  // namespace tuner::service
