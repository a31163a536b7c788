#include "kernels/spec/checks/zero_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

std::size_t elements_in(const ReferenceTrials& trials, std::size_t argument) {
  return trials.bytes_in(argument) / trials.layout(argument).stride;
}

// A short buffer may hold coefficients. The zero of one can hide the others', or blank the output.
bool is_short(const ReferenceTrials& trials, std::size_t argument) {
  constexpr std::size_t elements = 32;
  return elements_in(trials, argument) < elements;
}

// Of a short buffer's turns; 0 for another.
std::size_t period_of(const ReferenceTrials& trials, std::size_t argument) {
  const std::size_t most = trials.layout(argument).members.size() == 1 ? 4 : 2;
  return is_short(trials, argument) ? std::min(elements_in(trials, argument), most) : 0;
}

// One for each real member of each varied buffer, and then those for short buffers' further turns.
std::vector<InputSet> all_own_zeros(const ReferenceTrials& trials, const InputSet& shared) {
  std::vector<InputSet> sets;
  for (std::size_t i = 0; i < trials.arguments().size(); ++i) {
    const auto& members = trials.layout(i).members;
    for (std::size_t member = 0; member < members.size() && shared.is_varied(i); ++member) {
      if (!members[member].type.is_real()) continue;
      const auto period = period_of(trials, i);
      auto set = shared;
      std::ranges::fill(set.targets, '0');
      set.targets[i] = '1';
      set.has_single_zero =
          period == 0 ? trials.arguments()[i].is_structured : period == elements_in(trials, i);
      for (std::size_t phase = 0; phase < std::max<std::size_t>(period, 1); ++phase)
        sets.emplace_back(set).own_zeros = {.member = member, .period = period, .phase = phase};
    }
  }
  std::ranges::stable_sort(sets, {}, [](const InputSet& set) { return set.own_zeros->phase; });
  return sets;
}

std::size_t target_of(const InputSet& own) { return own.targets.find('1'); }

std::string targets_of(const ReferenceTrials& trials, std::span<const InputSet> sets) {
  std::set<std::string> names;
  for (const auto& set : sets) names.insert(trials.arguments()[target_of(set)].name);
  return join(std::vector(names.begin(), names.end()));
}

}  // namespace

InputSet shared_zeros(const ReferenceTrials& trials, const InputSet& random) {
  auto set = random.with(InputSet::Values::zeros);
  for (std::size_t i = 0; i < trials.arguments().size(); ++i) {
    // Structured buffers may hold the same data, so all of them get zeros or none does.
    const bool shares = random.is_varied(i) && trials.layout(i).has_reals() &&
                        (trials.arguments()[i].is_structured || !is_short(trials, i));
    set.targets += shares ? '1' : '0';
  }
  return set;
}

std::vector<InputSet> choose_own_zeros(ReferenceTrials& trials, const InputSet& random,
                                       bool has_passed_shared, std::vector<std::string>& warnings) {
  const auto shared = shared_zeros(trials, random);
  auto sets = all_own_zeros(trials, shared);
  const auto is_shared = [&](const InputSet& set) { return shared.is_target(target_of(set)); };
  const auto may_hide_others = [&](const InputSet& set) {
    return is_shared(set) && is_short(trials, target_of(set));
  };
  if (has_passed_shared && (std::ranges::none_of(sets, may_hide_others) || sets.size() == 1))
    std::erase_if(sets, is_shared);
  if (sets.size() > InputSet::most_own_zeros) {
    warnings.push_back(fmt::format(
        "There is room for only {} further sets of inputs with zeros, so a bug at a zero in {} "
        "can pass.",
        InputSet::most_own_zeros,
        targets_of(trials, std::span(sets).subspan(InputSet::most_own_zeros))));
    sets.resize(InputSet::most_own_zeros);
  }
  for (std::size_t slot = 0; slot < sets.size(); ++slot) sets[slot].own_zeros->slot = slot;

  std::vector<InputSet> passed;
  std::vector<InputSet> failed;
  while (!sets.empty()) {
    const auto outcomes = trials.run(sets);
    auto outcome = outcomes.begin();
    for (auto& set : std::exchange(sets, {})) {
      const auto status = outcome++->status;
      if (!is_failure(status)) {
        passed.push_back(std::move(set));
      } else if (!set.has_single_zero && status != Status::timed_out) {
        sets.emplace_back(std::move(set)).has_single_zero = true;
      } else if (!has_passed_shared || !is_shared(set)) {
        failed.push_back(std::move(set));
      }
    }
  }
  if (!failed.empty()) {
    warnings.push_back(fmt::format(
        "The reference fails on a zero in {}, so candidates are not checked on zeros there.",
        targets_of(trials, failed)));
  }
  return passed;
}

}  // namespace tuner::kernels::spec
