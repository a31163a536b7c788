#include "tuner/job/final.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/job/ranking.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_verified_at_once = 3;

class Final {
 public:
  Final(JobContext context, const Job& job, const FinalRules& rules)
      : context_(context), job_(job), rules_(rules) {
    if (job.parts.size() == 1 && job.parts.front().restriction && !job.choose_singles)
      allows_ = job.parts.front().restriction->allows;
  }

  FinalOutcome run(const std::vector<Configuration>& entrants) && {
    context_.observer.stage("timing the finalists");
    time(entrants);
    rank_finalists(job_, finalists_, allows_);
    std::vector<Standing> standings;
    for (const auto& finalist : finalists_) standings.push_back(standing(finalist));
    context_.store.add_final(standings);
    if (Objective(job_.problem).is_metered()) store_energies();

    context_.observer.stage("verifying");
    while (verify_next()) {
    }
    conclude();
    outcome_.finalists = std::move(finalists_);
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] const Finalist* find(const Configuration& set) const {
    const auto found = std::ranges::find(finalists_, set, &Finalist::set);
    return found == finalists_.end() ? nullptr : &*found;
  }

  [[nodiscard]] Standing standing(const Finalist& finalist) const {
    const auto first =
        std::ranges::find_if(finalist.costs, [](double it) { return it < HUGE_VAL; });
    return standing_of(job_, finalist, static_cast<std::size_t>(first - finalist.costs.begin()));
  }

  void time(const std::vector<Configuration>& entrants) {
    std::vector<Request> requests;
    for (const auto& set : entrants) {
      auto request = job_.request(set, job_.served(set, job_.domain.all()));
      request.limits = rules_.limits;
      if (!request.shapes.empty()) requests.push_back(std::move(request));
    }
    RaceRules race_rules{.deadline_s = rules_.race_deadline_s,
                         .objective = Objective(job_.problem),
                         .plan = job_.plan(RaceRules().plan),
                         .has_many_shapes = job_.domain.size() > 1};
    for (auto& entrant : race(context_.runner, std::move(requests), race_rules).entrants) {
      if (entrant.failure) {
        context_.store.add_trial(Purpose::final, *entrant.failure, context_.runner.now());
        outcome_.rejected.push_back(*entrant.failure);
      } else {
        finalists_.push_back(spread_out(std::move(entrant)));
      }
    }
  }

  void store_energies() const {
    for (const auto& finalist : finalists_) {
      Trial trial{finalist.set()};
      for (const auto i : job_.served(finalist.set(), job_.domain.all())) {
        const auto& timing = finalist.entrant.shapes[i];
        trial.measurements.push_back({job_.domain.shapes[i].shape, timing.samples, timing.metrics});
      }
      context_.store.add_trial(Purpose::final, trial, context_.runner.now());
    }
  }

  [[nodiscard]] Finalist spread_out(Entrant raced) const {
    const auto size = job_.domain.size();
    Finalist finalist{{.configuration = raced.configuration}, Costs(size, HUGE_VAL)};
    auto& shapes = finalist.entrant.shapes;
    shapes.resize(size);
    auto next = raced.shapes.begin();
    for (const auto i : job_.served(raced.configuration, job_.domain.all())) {
      shapes[i] = std::move(*next++);
      finalist.costs[i] = median(shapes[i].rounds);
    }
    return finalist;
  }

  // Unless the job chooses its single sets, the winner comes first.
  [[nodiscard]] std::vector<const Finalist*> sets_of_table() const {
    if (job_.domain.size() == 1 || finalists_.empty()) return {};
    const auto* baseline = find(job_.baseline);
    const Costs none(job_.domain.size(), HUGE_VAL);
    const bool has_winner = !job_.choose_singles && &finalists_.front() != baseline;
    std::vector<const Finalist*> candidates;
    std::deque<Costs> costs;
    std::vector<const Costs*> views;
    for (const auto& finalist : finalists_) {
      const bool is_winner = has_winner && &finalist == &finalists_.front();
      if (!is_winner && (finalist.gains.empty() || rules_.most_sets == 0)) continue;
      candidates.push_back(&finalist);
      // A difference within the noise is no reason to pick it.
      views.push_back(&costs.emplace_back(finalist.costs));
      for (const auto i : baseline != nullptr ? job_.domain.all() : Indices()) {
        if (std::ranges::count(finalist.gains, i) == 0)
          costs.back()[i] = std::max(costs.back()[i], baseline->costs[i]);
      }
    }
    std::vector<const Finalist*> sets;
    const PickRules pick_rules{job_.domain.fitted(), std::max(rules_.most_sets, 1),
                               rules_.compile_s, has_winner};
    for (const auto& [index, shapes] :
         pick_few(job_.domain, views, baseline != nullptr ? baseline->costs : none, pick_rules)) {
      if (!shapes.empty() || (has_winner && index == 0)) sets.push_back(candidates[index]);
    }
    return sets;
  }

  [[nodiscard]] std::vector<Configuration> singles() const {
    if (!job_.choose_singles) {
      if (finalists_.empty() || !serves_all(finalists_.front())) return {};
      return {finalists_.front().set()};
    }
    std::vector<Configuration> table;
    for (const auto* finalist : sets_of_table()) table.push_back(finalist->set());
    return job_.choose_singles(finalists_, table);
  }

  [[nodiscard]] const Finalist* restricted() const {
    if (!allows_) return nullptr;
    const auto first = std::ranges::find_if(finalists_, allows_, &Finalist::set);
    return first == finalists_.end() ? nullptr : &*first;
  }

  [[nodiscard]] bool has_passed(const Configuration& set, bool as_single) const {
    return passed_.contains({set, true}) || passed_.contains({set, as_single});
  }

  [[nodiscard]] bool have_passed(const std::vector<Configuration>& singles) const {
    return std::ranges::all_of(singles, [&](const auto& set) { return has_passed(set, true); });
  }

  // No table can be made without that: it would hold the baseline unchecked, or else give its
  // shapes to slower sets.
  [[nodiscard]] bool lacks_baseline_check() const {
    return job_.verifies_baseline() && find(job_.baseline) != nullptr &&
           !has_passed(job_.baseline, false);
  }

  void require_not_rejected(const Configuration& set) const {
    if (std::ranges::count(outcome_.rejected, set, &Trial::configuration) > 0)
      throw JobError("no set that passes its checks is left: " + outcome_.rejected.back().cause);
  }

  // A verified set that lacks a shape would be stored as the winner, if no other passes.
  [[nodiscard]] bool must_wait(const Configuration& set, bool has_winner) const {
    const auto* finalist = find(set);
    return !has_winner && !job_.choose_singles && finalist != nullptr && !serves_all(*finalist);
  }

  // Verifies the single winner, and with workers to spare whatever else is or may be needed.
  // Returns false once nothing is.
  bool verify_next() {
    std::vector<Claim> batch;
    std::size_t checks = 0;
    const auto chosen = singles();
    const bool has_winner = have_passed(chosen);
    const auto add = [&](const Configuration& set, bool is_single, std::size_t most_checks) {
      if (has_passed(set, is_single) || std::ranges::count(batch, set, &Claim::set) > 0) return;
      if (must_wait(set, has_winner && !chosen.empty())) return;
      const auto* finalist = find(set);
      const Claim claim{set, is_single, finalist != nullptr ? finalist->gains : Indices()};
      const auto more = job_.checks(claim).size();
      if (!batch.empty() && checks + more > most_checks) return;
      checks += more;
      batch.push_back(claim);
    };
    const auto workers = static_cast<std::size_t>(context_.runner.capacity());
    for (const auto& set : chosen) {
      require_not_rejected(set);
      add(set, true, SIZE_MAX);
    }
    const auto most_checks = has_winner ? SIZE_MAX : 2 * workers;
    if (lacks_baseline_check()) add(job_.baseline, false, most_checks);
    if (const auto* second = restricted(); second != nullptr && second->set() != job_.baseline)
      add(second->set(), true, most_checks);
    for (const auto* finalist : sets_of_table()) add(finalist->set(), false, most_checks);
    for (const auto& finalist : finalists_) {
      if (!has_winner && !job_.choose_singles && batch.size() < most_verified_at_once)
        add(finalist.set(), true, workers);
    }
    if (batch.empty()) return false;
    verify_or_drop(batch);
    return true;
  }

  void verify_or_drop(const std::vector<Claim>& claims) try {
    std::vector<CheckedSet> sets;
    for (const auto& claim : claims) sets.push_back({claim.set, job_.checks(claim)});
    verify_each(context_.runner, {job_.problem, job_.baseline, rules_.limits}, sets,
                [&](std::size_t i, const Trial& verdict) { take_note(claims[i], verdict); });
  } catch (const BudgetError&) {
    if (!have_passed(singles()) || lacks_baseline_check()) throw;
    for (const auto& claim : claims) {
      if (!has_passed(claim.set, claim.is_single)) leave_unchecked(claim.set);
    }
  }

  // The winner stands without it.
  void leave_unchecked(const Configuration& set) {
    if (find(set) == nullptr) return;
    log::info("The budget ran out before {} was checked, so it is not used.", to_text(set));
    drop(set);
  }

  void take_note(const Claim& claim, const Trial& verdict) {
    context_.store.add_trial(Purpose::verification, verdict, context_.runner.now());
    if (is_failure(verdict.status)) {
      outcome_.rejected.push_back(verdict);
      drop(claim.set);
    } else {
      passed_[{claim.set, claim.is_single}] = verdict;
    }
  }

  void drop(const Configuration& set) {
    std::erase_if(finalists_, [&](const Finalist& finalist) { return finalist.set() == set; });
  }

  void conclude() {
    const auto* baseline = find(job_.baseline);
    if (baseline != nullptr) outcome_.baseline = standing(*baseline);
    if (const auto* second = restricted()) outcome_.restricted = standing(*second);
    if (job_.domain.size() > 1) outcome_.table = table_of(job_, baseline, sets_of_table());
    const auto chosen = singles();
    if (job_.choose_singles) {
      const auto* first = chosen.empty() ? nullptr : find(chosen.front());
      outcome_.winner = first != nullptr ? standing(*first) : outcome_.baseline;
      return;
    }
    if (chosen.empty()) return;
    const auto& winner = finalists_.front();
    outcome_.winner = standing(winner);
    outcome_.errors = passed_.at({winner.set(), true}).errors;
    std::set<std::string> left_out;
    for (const auto& [claim, verdict] : passed_) {
      if (claim.first == winner.set() ||
          (outcome_.table && std::ranges::count(outcome_.table->sets, claim.first) > 0))
        left_out.insert(verdict.checks_left_out.begin(), verdict.checks_left_out.end());
    }
    outcome_.checks_left_out.assign(left_out.begin(), left_out.end());
    for (const auto* other : ties_with_first(job_, finalists_))
      outcome_.ties.push_back(standing(*other));
  }

  JobContext context_;
  const Job& job_;
  FinalRules rules_;
  SetFilter allows_;
  std::vector<Finalist> finalists_;
  std::map<std::pair<Configuration, bool>, Trial> passed_;  // as a single?
  FinalOutcome outcome_;
};

}  // namespace

FinalOutcome hold_final(JobContext context, const Job& job,
                        const std::vector<Configuration>& entrants, const FinalRules& rules) {
  return Final(context, job, rules).run(entrants);
}

Standing standing_of(const Job& job, const Finalist& finalist, std::size_t shape) {
  const auto& timing = finalist.entrant.shapes.at(shape);
  const auto times = times_ms(timing.samples, timing.clock);
  // As in the dispatch table. A quick round has more samples, which would favour it.
  const bool goes_by_rounds = job.domain.size() > 1 && Objective(job.problem).is_time();
  return {.configuration = finalist.set(),
          .is_baseline = finalist.set() == job.baseline,
          .clock = timing.clock,
          .time_ms = median(goes_by_rounds ? timing.rounds : times),
          .spread = relative_spread(times),
          .samples = timing.samples,
          .metrics = timing.metrics};
}

DispatchTable table_of(const Job& job, const Finalist* baseline,
                       const std::vector<const Finalist*>& finalists) {
  const auto cost = [](const Finalist* finalist, std::size_t i) {
    return finalist != nullptr && finalist->costs[i] < HUGE_VAL ? finalist->costs[i] : 0;
  };
  const auto ms = [&, is_time = Objective(job.problem).is_time()](const Finalist* finalist,
                                                                  std::size_t i) {
    return is_time || cost(finalist, i) == 0 ? cost(finalist, i)
                                             : standing_of(job, *finalist, i).time_ms;
  };
  DispatchTable table{.defaults = job.baseline};
  for (const auto* finalist : finalists) table.sets.push_back(finalist->set());
  for (const auto i : job.domain.all()) {
    const auto& [shape, weight, is_held_out, is_costly] = job.domain.shapes[i];
    if (weight == 0) continue;
    Assignment call{
        .shape = shape, .count = weight, .default_ms = ms(baseline, i), .is_held_out = is_held_out};
    double least = HUGE_VAL;
    for (const auto* finalist : finalists) {
      const bool gains =
          baseline != nullptr ? std::ranges::count(finalist->gains, i) > 0 : cost(finalist, i) > 0;
      if (gains && cost(finalist, i) < least) {
        least = cost(finalist, i);
        call.set = static_cast<int>(call.times_ms.size());
      }
      call.times_ms.push_back(ms(finalist, i));
    }
    call.plain_ms = call.times_ms;
    table.calls.push_back(std::move(call));
  }
  return table;
}

}  // namespace tuner
