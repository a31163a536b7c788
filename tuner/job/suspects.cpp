#include "tuner/job/suspects.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace tuner {
namespace {

// A parameter that has another value in each trial explains anything.
constexpr std::size_t least_repeats = 2;

}  // namespace

std::vector<Suspect> find_suspects(const std::vector<Trial>& trials) {
  std::map<std::string, std::map<Value, std::set<bool>>> verdicts;
  std::size_t judged = 0;
  for (const auto& trial : trials) {
    if (is_failure(trial.status) && trial.status != Status::wrong_result) continue;
    ++judged;
    for (const auto& [name, value] : trial.configuration)
      verdicts[name][value].insert(trial.status == Status::wrong_result);
  }
  std::erase_if(verdicts, [](const auto& parameter) { return parameter.second.size() < 2; });

  std::vector<Suspect> suspects;
  std::size_t fewest_values = judged;
  for (const auto& [name, by_value] : verdicts) {
    Suspect suspect{name};
    bool explains = verdicts.size() == 1 || by_value.size() + least_repeats <= judged;
    for (const auto& [value, seen] : by_value) {
      explains = explains && seen.size() == 1;
      if (seen.contains(true)) suspect.wrong_values.push_back(value);
    }
    const auto wrong = suspect.wrong_values.size();
    if (!explains || wrong == 0 || wrong == by_value.size() || by_value.size() > fewest_values)
      continue;
    if (by_value.size() < fewest_values) suspects.clear();
    fewest_values = by_value.size();
    suspects.push_back(std::move(suspect));
  }
  return suspects;
}

}  // namespace tuner
