#include "tuner/job/suspects.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace tuner {
namespace {

// A parameter that has another value in each trial explains anything.
constexpr std::size_t least_repeats = 2;

// Of each parameter, the values that no right trial has.
std::vector<Suspect> candidates_among(const std::vector<const Trial*>& judged) {
  std::map<std::string, std::map<Value, bool>> has_been_right;
  for (const auto* trial : judged) {
    for (const auto& [name, value] : trial->configuration)
      has_been_right[name][value] |= trial->status != Status::wrong_result;
  }
  std::erase_if(has_been_right, [](const auto& parameter) { return parameter.second.size() < 2; });
  std::vector<Suspect> candidates;
  for (const auto& [name, values] : has_been_right) {
    Suspect suspect{name};
    for (const auto& [value, is_right] : values) {
      if (!is_right) suspect.wrong_values.push_back(value);
    }
    suspect.right_values = values.size() - suspect.wrong_values.size();
    if (suspect.right_values > 0 && !suspect.wrong_values.empty() &&
        (has_been_right.size() == 1 || values.size() + least_repeats <= judged.size()))
      candidates.push_back(std::move(suspect));
  }
  return candidates;
}

bool explains(const Suspect& suspect, const Trial& trial) {
  const auto found = trial.configuration.find(suspect.parameter);
  return found != trial.configuration.end() &&
         std::ranges::count(suspect.wrong_values, found->second) > 0;
}

}  // namespace

std::vector<Suspect> find_suspects(const std::vector<Trial>& trials) {
  std::vector<const Trial*> judged;
  std::vector<const Trial*> wrong;
  for (const auto& trial : trials) {
    if (trial.status == Status::wrong_result) wrong.push_back(&trial);
    if (trial.status == Status::wrong_result || !is_failure(trial.status)) judged.push_back(&trial);
  }
  const auto candidates = candidates_among(judged);
  const auto explain_all = [&](const std::vector<Suspect>& some) {
    return std::ranges::all_of(wrong, [&](const Trial* trial) {
      return std::ranges::any_of(some, [&](const Suspect& it) { return explains(it, *trial); });
    });
  };

  auto alone = candidates;
  std::erase_if(alone, [&](const Suspect& it) { return !explain_all({it}); });
  if (!alone.empty()) {
    const auto values = [](const Suspect& it) { return it.right_values + it.wrong_values.size(); };
    const auto fewest = values(std::ranges::min(alone, {}, values));
    std::erase_if(alone, [&](const Suspect& it) { return values(it) > fewest; });
    return alone;
  }

  // Each must be the only explanation of some trials.
  auto together = candidates;
  std::erase_if(together, [&](const Suspect& suspect) {
    const auto needs_it = [&](const Trial* trial) {
      return std::ranges::all_of(candidates, [&](const Suspect& it) {
        return explains(it, *trial) == (it.parameter == suspect.parameter);
      });
    };
    return std::cmp_less(std::ranges::count_if(wrong, needs_it), least_repeats);
  });
  return explain_all(together) ? together : std::vector<Suspect>();
}

}  // namespace tuner
