// Two rules are learnt from the times over the spread. The route chooses between tuned CLBlast and
// the native kernel. The other gives a call one of that kernel's sets, or else its winner.
#include "tools/app/dispatch/substitutes.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/native/blas/blas_call.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner::app {
namespace {

namespace native = kernels::native;
using preload::Substitute;

// At a workload's call, the two were timed by different commands.
constexpr double clearly_faster = 0.9;

constexpr double far_behind = 1.5;

// Among its other sets, with the winner for the baseline.
std::vector<Branch> branches_of(DispatchTable table) {
  std::erase_if(table.calls,
                [](const Assignment& call) { return !call.shape.contains("routine"); });
  for (auto& call : table.calls) call.default_ms = call.ms_under(table.single());
  return fit_branches(table, Consumer::run, /*is_cautious=*/false);
}

int set_among(const std::vector<Branch>& branches, const Shape& call) {
  const auto* branch = branch_for(branches, features_of(call));
  return branch != nullptr ? static_cast<int>(branch->set) : 0;
}

// In column-major terms. Its two sets are a route's targets: tuned CLBlast and the native kernel.
DispatchTable side_by_side(const DispatchTable& clblast, const DispatchTable& table,
                           Consumer consumer) {
  const auto branches = branches_of(table);
  static_assert(Substitute::to_clblast == 0 && Substitute::to_native == 1);
  DispatchTable both{.sets = {{}, {}}};
  for (const auto& call : clblast.calls) {
    const auto shape = native::column_major(call.shape);
    const auto same = std::ranges::find(table.calls, shape, &Assignment::shape);
    const double ms = same != table.calls.end() ? same->ms_under(set_among(branches, shape)) : 0;
    both.calls.push_back(
        {.shape = shape,
         .default_ms = call.default_ms,
         .times_ms = {cost_ms(clblast, call, set_for(clblast, call, consumer), consumer), ms},
         .is_held_out = call.is_held_out});
  }
  return both;
}

// A route to the native kernel ends at a call where it loses to the untuned library, or is far
// behind the tuned one. A near tie with that costs it none of the calls around.
std::vector<Branch> routes_of(DispatchTable both) {
  for (auto& call : both.calls) {
    auto& native_ms = call.times_ms.at(Substitute::to_native);
    if (native_ms > far_behind * call.times_ms.at(Substitute::to_clblast)) native_ms = 0;
  }
  return fit_branches(both, Consumer::run);
}

// For a call with these sizes and transposes.
tuner_condition exactly(const Shape& call) {
  const auto features = features_of(call);
  tuner_condition condition{};
  std::ranges::copy(features.features, std::begin(condition.least));
  std::ranges::copy(features.features, std::begin(condition.most));
  return condition;
}

double distance(const Shape& a, const Shape& b) {
  double sum = 0;
  for (const char* size : {"m", "n", "k"}) {
    if (a.contains(size)) sum += doublings(a.at(size), b.at(size)).value_or(0);
  }
  return sum;
}

class SubstituteBuilder {
 public:
  SubstituteBuilder(const SubstituteSources& sources, const std::string& kernel)
      : sources_(sources),
        made_{kernel},
        routines_(kernel == "gemm" ? " gemm gemmstridedbatched " : " gemv ") {}

  Substitute build() && {
    for (const auto* winner : sources_.winners) {
      if (winner->subject.problem.kernel == made_.kernel) add_winner(*winner);
    }
    std::vector<const db::StoredTable*> workloads;
    for (const auto* stored : sources_.tables) {
      const auto& problem = stored->subject.problem;
      if (problem.arguments.at("family") != Value(made_.kernel)) continue;
      if (!kernels::calls::is_spread(problem)) {
        workloads.push_back(stored);
      } else if (both_.calls.empty() && spread_) {
        both_ = side_by_side(stored->dispatch, *spread_, sources_.consumer);
      }
    }
    for (const auto* stored : workloads) {
      for (const auto& call : stored->dispatch.calls) route_call(*stored, call);
    }
    for (const auto& branch : routes_of(both_))
      made_.routes.push_back({routines_, branch.condition, branch.set});
    if (std::ranges::count(made_.routes, Substitute::to_native, &preload::Rule::set) == 0)
      made_.routes.clear();
    return std::move(made_);
  }

 private:
  // Its place among the sets, if it has passed its checks here with today's source. Those have
  // filled in any parameter that it lacks.
  std::optional<std::size_t> admit(const Problem& problem, const Configuration& set) {
    const auto source = native::blas_variant(problem).fingerprint();
    const auto verdict = std::ranges::find_if(sources_.verdicts, [&](const db::Verdict* it) {
      return it->subject.problem == problem && it->subject.software.id == source &&
             std::ranges::includes(it->configuration, set);
    });
    if (verdict == sources_.verdicts.end() || !(*verdict)->passed) return std::nullopt;
    auto& parameters = made_.sets.emplace_back();
    for (const auto& [name, value] : (*verdict)->configuration)
      parameters[name] = static_cast<std::size_t>(integer((*verdict)->configuration, name));
    return made_.sets.size() - 1;
  }

  void add_winner(const db::Winner& winner) {
    const auto& problem = winner.subject.problem;
    if (winner.has_failed ||
        (winner.spread ? spread_.has_value() : sized_.contains(problem.arguments)))
      return;
    const auto first = admit(problem, winner.standing.configuration);
    if (!first) return;
    if (winner.spread) return add_spread(problem, *winner.spread, *first);
    sized_[problem.arguments] = &winner.standing;
    const auto call = overlay(problem.arguments, {{"routine", made_.kernel}, {"layout", "col"}});
    made_.rules.insert(made_.rules.begin(), {" " + made_.kernel + " ", exactly(call), *first});
  }

  void add_spread(const Problem& problem, DispatchTable table, std::size_t first) {
    if (table.sets.empty()) return;
    std::vector places{first};
    for (std::size_t i = 1; i < table.sets.size(); ++i) {
      const auto place = admit(problem, table.sets[i]);
      places.push_back(place.value_or(first));
      if (place) continue;
      for (auto& call : table.calls) call.times_ms.at(i) = 0;
    }
    for (const auto& [condition, set] : branches_of(table))
      made_.rules.push_back({routines_, condition, places.at(set)});
    made_.rules.push_back({routines_, {}, first});
    spread_ = std::move(table);
  }

  // What the native kernel gains over CLBlast's defaults at the spread's nearest call.
  [[nodiscard]] double likely_speedup(const Shape& call) const {
    const auto nearest = std::ranges::min_element(
        both_.calls, {}, [&](const Assignment& it) { return distance(call, it.shape); });
    return nearest->default_ms / nearest->ms_under(Substitute::to_native);
  }

  // A workload's call has its own time in CLBlast, which counts before the spread's route.
  void route_call(const db::StoredTable& stored, const Assignment& call) {
    const auto problem = native::blas_problem(call.shape, stored.subject.problem.precision);
    if (!problem) return;
    const auto shape = native::column_major(call.shape);
    const auto routine = to_text(shape.at("routine"));
    const double clblast_ms =
        cost_ms(stored.dispatch, call, set_for(stored.dispatch, call, sources_.consumer),
                sources_.consumer);
    const auto add = [&](std::size_t to) {
      made_.routes.push_back({" " + routine + " ", exactly(shape), to});
    };
    const auto sized = sized_.find(problem->arguments);
    if (routine == made_.kernel && sized != sized_.end() && !sized->second->samples.empty()) {
      const double ms = median_ms(sized->second->samples, Clock::host);
      add(ms < clearly_faster * clblast_ms ? Substitute::to_native : Substitute::to_clblast);
    } else if (!both_.calls.empty() && call.default_ms > likely_speedup(shape) * clblast_ms) {
      add(Substitute::to_clblast);
    }
  }

  const SubstituteSources& sources_;
  Substitute made_;
  std::string routines_;
  std::map<Shape, const Standing*> sized_;  // the winners for given sizes
  std::optional<DispatchTable> spread_;     // without the times of sets that are not verified
  DispatchTable both_;                      // of that and CLBlast's over the spread
};

}  // namespace

bool can_substitute(const Problem& problem) {
  return native::kernel_for_routine(problem.kernel) == problem.kernel &&
         problem.precision != Precision::f16 && kernels::kernel_of(problem) != nullptr;
}

std::vector<Substitute> substitutes(const SubstituteSources& sources) {
  std::vector<Substitute> all;
  for (const auto* winner : sources.winners) {
    const auto& kernel = winner->subject.problem.kernel;
    if (std::ranges::count(all, kernel, &Substitute::kernel) == 0)
      all.push_back(SubstituteBuilder(sources, kernel).build());
  }
  return all;
}

int native_set_for(const DispatchTable& native, const Shape& call) {
  return set_among(branches_of(native), call);
}

DispatchTable with_substitute(DispatchTable clblast, const DispatchTable& native) {
  const auto both = side_by_side(clblast, native, Consumer::run);
  const auto routes = routes_of(both);
  for (std::size_t i = 0; i < both.calls.size(); ++i) {
    auto& call = clblast.calls[i];
    call.times_ms.push_back(both.calls[i].ms_under(Substitute::to_native));
    const auto* route = branch_for(routes, features_of(both.calls[i].shape));
    if (route != nullptr && route->set == Substitute::to_native)
      call.set = static_cast<int>(clblast.sets.size());
  }
  clblast.sets.emplace_back();
  return clblast;
}

}  // namespace tuner::app
