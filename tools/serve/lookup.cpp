#include "tools/serve/lookup.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "kernels/catalogue.hpp"
#include "tools/cli/findings.hpp"
#include "tools/cli/winner_json.hpp"
#include "tools/serve/filter.hpp"
#include "tuner/error.hpp"
#include "tuner/json.hpp"
#include "tuner/text.hpp"

namespace tuner::service {
namespace {

using Candidates = std::vector<const db::Winner*>;

// The winners on devices of the model that the word names, those of the very device first.
Candidates of_device(const Candidates& all, const std::string& word) {
  const auto wanted = lower_case(word);
  std::map<std::string, std::string> models;  // by the device's name
  std::map<std::string, std::string> exact;
  Candidates own;
  for (const auto* winner : all) {
    const auto& device = winner->subject.device;
    const bool is_id = word.size() == fingerprint("").size() && device.hardware_id() == word;
    if (is_id) own.push_back(winner);
    if (!is_id && (models.contains(device.name) || !cli::is_named(device, word))) continue;
    const auto model = models[device.name] = device.model();
    if (is_id || lower_case(device.name) == wanted || lower_case(model) == wanted)
      exact[device.name] = model;
  }
  std::set<std::string> meant;
  for (const auto& [name, model] : exact.empty() ? models : exact) meant.insert(model);
  if (meant.size() > 1)
    throw InputError(
        fmt::format("{}; choose from {}",
                    word.empty() ? "device is missing" : "several devices match '" + word + "'",
                    join({meant.begin(), meant.end()})));
  for (const auto* winner : all) {
    if (!meant.empty() && winner->subject.device.model() == *meant.begin()) own.push_back(winner);
  }
  return own;
}

// The sum of the squared logarithms of the sizes' ratios.
double distance(const Shape& stored, const Shape& wanted) {
  double sum = 0;
  for (const auto& [name, value] : wanted) {
    const auto found = stored.find(name);
    const auto* size = found == stored.end() ? nullptr : std::get_if<std::int64_t>(&found->second);
    if (size == nullptr || *size <= 0) return HUGE_VAL;
    sum += std::pow(
        std::log(static_cast<double>(*size) / static_cast<double>(integer(wanted, name))), 2);
  }
  return sum;
}

// A set that is known to be wrong comes after all others, however near it is.
const db::Winner& nearest(const Candidates& candidates, const Shape& wanted) {
  const db::Winner* best = nullptr;
  std::pair least(true, HUGE_VAL);
  for (const auto* winner : candidates) {
    const auto& problem = winner->subject.problem;
    const std::pair rank(
        !winner->verified && !cli::warnings(problem, winner->standing.configuration).empty(),
        distance(problem.arguments, wanted));
    if (best != nullptr && rank >= least) continue;
    best = winner;
    least = rank;
  }
  return *best;
}

}  // namespace

Reply look_up(Query& query, const std::vector<db::Winner>& winners,
              const std::vector<Device>& present) {
  const Filter filter(query, present);
  query.finish();
  if (!filter.problem.kernel_name) throw InputError("kernel is missing");
  if (filter.problem.is_list())
    throw InputError("this takes one kernel in one precision, and no list");
  const auto* known = kernels::known_kernel(*filter.problem.kernel_name);
  const auto kernel = known != nullptr ? known->name() : *filter.problem.kernel_name;
  const auto precision = known != nullptr || filter.problem.precision
                             ? filter.problem.precisions().front()
                             : Precision::unstated;
  const auto wanted = known != nullptr ? known->arguments(filter.problem.given_sizes())
                                       : filter.problem.given_sizes();

  Candidates candidates;
  Candidates failed;
  for (const auto& winner : winners) {
    const auto& problem = winner.subject.problem;
    if (problem.precision == precision && problem.kernel == kernel)
      (winner.has_failed ? failed : candidates).push_back(&winner);
  }
  for (const auto* bad : failed) {  // an older driver's winner is no substitute
    std::erase_if(candidates, [&](const db::Winner* winner) {
      return winner->tuned_at < bad->tuned_at && winner->subject.problem == bad->subject.problem &&
             winner->subject.device.hardware_id() == bad->subject.device.hardware_id();
    });
  }
  candidates = of_device(candidates, filter.device.device.value_or(""));
  if (candidates.empty()) {
    throw Refusal(404, fmt::format("no winner is stored for {}{} on {}", kernel,
                                   precision == Precision::unstated
                                       ? ""
                                       : fmt::format(" in precision {}", number(precision)),
                                   filter.device.device.value_or("any device")));
  }
  const auto& winner = nearest(candidates, wanted);
  auto answer = cli::winner_json(winner);
  const bool is_exact = distance(winner.subject.problem.arguments, wanted) == 0;
  answer["match"] = is_exact ? "exact" : "nearest";
  answer["wanted"] = wanted;
  return json_reply(answer);
}

}  // namespace tuner::service
