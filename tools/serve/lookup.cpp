#include "tools/serve/lookup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/defaults.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/winner_json.hpp"
#include "tools/serve/filter.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

// The sum of the squared logarithms of the sizes' ratios.
double distance(const Shape& stored, const Shape& wanted) {
  double sum = 0;
  for (const auto& [name, value] : wanted) {
    const auto found = stored.find(name);
    if (found == stored.end()) return HUGE_VAL;
    if (found->second != value)
      sum += std::pow(doublings(found->second, value).value_or(HUGE_VAL), 2);
  }
  return sum;
}

auto key_of(const Problem& problem) {
  return std::tuple(problem.kernel, problem.precision,
                    kernels::kernel_of(problem) != nullptr && !kernels::is_for_clblast(problem));
}

// An older driver's winner is no substitute for one that has failed. An imported failure counts
// only against winners that are not verified here.
class Failures {
 public:
  explicit Failures(const std::vector<db::Winner>& winners) {
    for (const auto& winner : winners) {
      if (!winner.has_failed) continue;
      auto& latest = latest_[key(winner, winner.source.has_value())];
      latest = std::max(latest, winner.tuned_at);
    }
  }

  [[nodiscard]] bool discredit(const db::Winner& winner) const {
    const auto has_later = [&](bool is_imported) {
      const auto found = latest_.find(key(winner, is_imported));
      return found != latest_.end() && winner.tuned_at < found->second;
    };
    return winner.has_failed ||
           (!latest_.empty() && (has_later(false) || (!winner.verified && has_later(true))));
  }

 private:
  using Key = std::tuple<std::string, std::string, bool>;

  static Key key(const db::Winner& winner, bool is_imported) {
    return {to_text(with_criterion(winner.subject.problem, {})),
            winner.subject.device.hardware_id(), is_imported};
  }

  std::map<Key, std::string> latest_;
};

// It has passed checks that did not show one of the library's known faults.
bool is_falsely_verified(const db::Winner& winner) {
  const auto& [device, software, problem] = winner.subject;
  const auto& set = winner.standing.configuration;
  if (!winner.verified || winner.standing.is_baseline || app::warnings(problem, set).empty())
    return false;
  const auto& kernel = kernels::find_kernel(problem.kernel);
  const auto own =
      kernels::clblast::default_parameters(device, problem.precision, kernel.info().table);
  return !kernel.lasting_defects(set, own).empty();
}

}  // namespace

WinnerIndex::WinnerIndex(std::vector<db::Winner> winners) : winners_(std::move(winners)) {
  app::order_by_merit(winners_);
  const Failures failures(winners_);
  for (const auto& winner : winners_) {
    if (failures.discredit(winner) || is_falsely_verified(winner) ||
        !criterion_of(winner.subject.problem).empty())
      continue;
    const auto& [device, software, problem] = winner.subject;
    auto& model = by_kernel_[key_of(problem)][device.model()];
    model.names.insert(
        {lower_case(device.name), lower_case(device.model_name()), lower_case(device.model())});
    if (!device.label.empty()) model.names.insert(lower_case(device.label));
    model.ids.insert(device.hardware_id());
    model.entries.push_back(
        {&winner, device.hardware_id(),
         !winner.verified && !app::warnings(problem, winner.standing.configuration).empty()});
  }
}

// A whole model goes first, then an id or a whole name, then a part of one.
const WinnerIndex::Model* WinnerIndex::model_named(const Models& models, const std::string& word) {
  if (const auto whole = models.find(word); whole != models.end()) return &whole->second;
  const auto wanted = lower_case(word);
  const auto has_part = [&](const std::string& name) {
    return name.find(wanted) != std::string::npos;
  };
  std::vector<std::string> exact;
  std::vector<std::string> partial;
  for (const auto& [name, model] : models) {
    if (model.ids.contains(word) || model.names.contains(wanted)) exact.push_back(name);
    if (std::ranges::any_of(model.names, has_part)) partial.push_back(name);
  }
  if (exact.empty() && partial.empty() && word.ends_with(')')) {
    // A whole model also names the device of a file that states no architecture.
    for (const auto& [name, model] : models) {
      if (app::is_named(model.entries.front().winner->subject.device, word))
        partial.push_back(name);
    }
  }
  const auto& meant = exact.empty() ? partial : exact;
  if (meant.size() < 2) return meant.empty() ? nullptr : &models.at(meant.front());
  throw InputError(fmt::format(
      "{}; choose from {}",
      word.empty() ? "device is missing" : "several devices match '" + word + "'", join(meant)));
}

// Users' and other tuners' kernels, which state no precision, can have the name of a native one.
Problem WinnerIndex::problem_for(const app::ProblemChoice& choice) const {
  Problem named{*choice.kernel,
                choice.precisions.empty() ? Precision::unstated : choice.first_precision(),
                choice.given_sizes()};
  const auto* known = kernels::known_kernel(named.kernel);
  if (known == nullptr) return named;
  if (!known->is_clblasts() && choice.precisions.empty() && named.arguments.empty() &&
      by_kernel_.contains(key_of(named)))
    return named;
  const auto stated = known->info().precisions.front();
  return {known->name(), stated == Precision::unstated ? stated : choice.first_precision(),
          known->arguments(named.arguments)};
}

Reply WinnerIndex::look_up(Query& query, const std::vector<Device>& present) const {
  const Filter filter(query, present);
  query.finish();
  const auto& choice = filter.selection.problem;
  if (!choice.kernel) throw InputError("kernel is missing");
  if (choice.is_list()) throw InputError("this takes one kernel in one precision, and no list");
  const auto wanted = problem_for(choice);
  const auto device = filter.selection.device_name.value_or("");
  const auto models = by_kernel_.find(key_of(wanted));
  const auto* model = models == by_kernel_.end() ? nullptr : model_named(models->second, device);
  if (model == nullptr) {
    throw Refusal(404,
                  fmt::format("no winner is stored for {} in that precision on {}", wanted.kernel,
                              filter.selection.device_name.value_or("any device")));
  }
  // Of equally near ones that of the very device comes first, and then merit decides.
  const auto rank = [&](const Entry& entry) {
    return std::tuple(entry.is_doubtful,
                      distance(entry.winner->subject.problem.arguments, wanted.arguments),
                      entry.hardware != device && entry.winner->subject.device.label != device);
  };
  const auto& best = *std::ranges::min_element(model->entries, {}, rank);
  if (std::isinf(std::get<double>(rank(best))) && std::get<bool>(key_of(wanted)))
    throw Refusal(404, "no winner is stored for any size of " + to_text(wanted));
  auto answer = app::winner_json(*best.winner);
  answer["match"] = std::get<double>(rank(best)) == 0 ? "exact" : "nearest";
  answer["wanted"] = wanted.arguments;
  return json_reply(answer);
}

}  // namespace tuner::service
