#include "db/check_history.hpp"

#include <algorithm>

namespace tuner::db {

int Interner::operator()(std::string_view text) {
  if (const int known = find(text); known >= 0) return known;
  const auto number = static_cast<int>(texts_.size());
  return numbers_[texts_.emplace_back(text)] = number;
}

int Interner::find(std::string_view text) const {
  const auto entry = numbers_.find(text);
  return entry == numbers_.end() ? -1 : entry->second;
}

const std::string& Interner::text(int number) const {
  return texts_.at(static_cast<std::size_t>(number));
}

bool StoredCheck::is_after(const StoredCheck& other) const {
  if (!run->is_imported())
    return std::pair(run->place, !passed) > std::pair(other.run->place, !other.passed);
  return std::forward_as_tuple(run->date(), run->started_at, !passed) >
         std::forward_as_tuple(other.run->date(), other.run->started_at, !other.passed);
}

void CheckHistory::add(const IndexedRun& run, int configuration, bool passed) {
  const StoredCheck check{&run, configuration, passed};
  auto& last = last_[{run.checked_problem, check.configuration, run.is_imported(), run.hardware,
                      run.library, run.identity}];
  if (last.run == nullptr || check.is_after(last)) last = check;
  if (!run.is_imported()) local_problems_.insert(run.checked_problem);
}

const StoredCheck* CheckHistory::last_local_check(const IndexedRun& run, int configuration) const {
  const StoredCheck* last = nullptr;
  const auto first = [&](bool imported) {
    return last_.lower_bound({run.checked_problem, configuration, imported, 0, 0, 0});
  };
  for (auto entry = first(false), end = first(true); entry != end; ++entry) {
    const auto& check = entry->second;
    if ((last == nullptr || check.is_after(*last)) && same_model_(*check.run, run)) last = &check;
  }
  return last;
}

// A failure on the run's hardware stands until the set passes with the library in which it failed,
// or with the run's own.
bool CheckHistory::has_standing_failure(const IndexedRun& run, int configuration) const {
  const auto first_on = [&](int hardware) {
    return last_.lower_bound(
        {run.checked_problem, configuration, run.is_imported(), hardware, 0, 0});
  };
  const auto begin = first_on(run.hardware);
  const auto end = first_on(run.hardware + 1);
  return std::any_of(begin, end, [&](const auto& entry) {
    const StoredCheck& failure = entry.second;
    return !failure.passed && std::none_of(begin, end, [&](const auto& other) {
      const StoredCheck& check = other.second;
      return check.passed && check.is_after(failure) &&
             (check.run->library == failure.run->library || check.run->library == run.library);
    });
  });
}

Judgement CheckHistory::judge(const IndexedRun& run, int set) const {
  if (!run.is_imported()) {
    const bool has_failed = has_standing_failure(run, set);
    return {.verified = !has_failed, .has_failed = has_failed};
  }
  const auto* last = last_local_check(run, set);
  if (last == nullptr) return {.has_failed = has_standing_failure(run, set)};
  return {.verified = last->passed,
          .has_failed = !last->passed,
          .is_checked_since_import = last->run->started_at >= run.imported_at};
}

bool CheckHistory::confirms_a_set_of(const IndexedRun& run) const {
  if (!local_problems_.contains(run.checked_problem)) return false;
  return std::ranges::any_of(run.passed_sets, [&](int set) {
    const auto* last = last_local_check(run, set);
    return last != nullptr && last->passed && last->run->started_at >= run.imported_at;
  });
}

std::vector<StoredCheck> CheckHistory::local_checks() const {
  std::vector<StoredCheck> checks;
  for (const auto& [key, check] : last_) {
    if (!check.run->is_imported()) checks.push_back(check);
  }
  std::ranges::stable_sort(checks, &StoredCheck::is_after);
  return checks;
}

}  // namespace tuner::db
