#include "kernels/clblast/calls/explorer.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/tables.hpp"
#include "kernels/spaces.hpp"

namespace tuner::kernels::calls {
namespace {

using clblast::by_table;

// A candidate this much slower than the round's leader, at one middling call, is timed at no other.
constexpr double plainly_slow = 1.8;

constexpr double hopeless_loss = 4;

Shape without_run_options(Shape shape) {
  shape.erase("path");
  shape.erase("scratch");
  return shape;
}

// At some size, though it may be right at those of the group.
bool breaks_a_routine(const CallGroup& group, const Configuration& set) {
  const auto is_met = [&](const Defect& defect) {
    const auto shows_in = [&](const WeightedCall& call) {
      return std::ranges::count(defect.routines, to_text(call.shape.at("routine"))) > 0;
    };
    return defect.in_every_release() && std::ranges::any_of(group.calls, shows_in);
  };
  return std::ranges::any_of(find_kernel("xgemm").defects(by_table(set).at("Xgemm")), is_met);
}

}  // namespace

Configuration on_path(Configuration set, Path path) {
  if (path != Path::by_threshold)
    set[clblast::threshold_name] = path == Path::direct ? clblast::always_direct : 0;
  return set;
}

Explorer::Explorer(JobContext bench, const CallGroup& group, Indices sample, Exploration how)
    : bench_(bench),
      group_(group),
      sample_(std::move(sample)),
      how_(std::move(how)),
      least_pass_s_(group.own_pass_s) {
  for (const auto& trial : bench_.record.earlier_trials()) {
    const bool is_candidate =
        trial.configuration != group.own &&
        (!group.family().has_paths() ||
         trial.configuration == on_path(trial.configuration, path_of(trial.configuration)));
    const bool is_open =
        how_.retry_failed ? is_failure(trial.status) : deserves_more_time(trial, group.limits);
    if (!is_candidate || is_open) continue;
    enter(trial);
    tally_.add_stored(trial);
  }
}

void Explorer::search(const Round& round) {
  const auto& info = find_kernel(round.kernel).info();
  const auto space = load_space({info.name, group_.problem.precision, info.default_arguments},
                                how_.space, &group_.device, {});
  std::vector<Point> starts;
  for (const auto& start : how_.starts[info.name]) {
    if (auto point = space->nearest(overlay(by_table(round.base).at(info.table), start)))
      starts.push_back(std::move(*point));
  }
  Proposer proposer(how_.strategy->make({*space, how_.seed++, std::move(starts)}));
  std::set<Point> told;
  const auto tell = [&](const Candidate& candidate) {
    const auto point = space->find(by_table(candidate.set).at(info.table));
    if (!point || !is_of(round, candidate) || !told.insert(*point).second) return;
    proposer.tell(*point,
                  {candidate.ms.empty() ? std::nullopt
                                        : std::optional(total(group_, candidate.ms, round.calls)),
                   candidate.cost});
  };
  std::for_each(candidates_.rbegin(), candidates_.rend(), tell);

  auto& runner = bench_.runner;
  for (int begun = 0; begun < round.most_trials && runner.now() < round.until_s;) {
    if (proposer.is_exhausted() || (how_.may_stop_early && proposer.has_converged())) break;
    proposer.look_ahead(1 + runner.capacity() / 3);
    if (const auto point = runner.has_room() ? proposer.take() : std::nullopt) {
      const auto set = clblast::with_table(round.base, info.table, space->configuration(*point));
      if (submit(set, round.calls)) {
        ++begun;
      } else {
        tell(enter({.configuration = set}));
      }
    } else if (const auto* candidate = collect()) {
      tell(*candidate);
    }
  }
}

void Explorer::time_sets(const std::vector<Configuration>& sets) {
  for (const auto& set : sets) submit(set, {});
}

void Explorer::finish(double deadline_s) {
  while (!in_flight_.empty() && bench_.runner.now() < deadline_s) collect();
  bench_.runner.cancel();
  in_flight_.clear();
}

const Candidate* Explorer::leader(Path path, const Indices& calls) const {
  const Candidate* best = nullptr;
  for (const auto& candidate : candidates_) {
    if (candidate.path != path || candidate.ms.empty() || !candidate.may_win) continue;
    if (best == nullptr || total(group_, candidate.ms, calls) < total(group_, best->ms, calls))
      best = &candidate;
  }
  return best;
}

double Explorer::usual_build_s() const {
  return builds_s_.empty() ? group_.own_build_s : median(builds_s_);
}

Path Explorer::path_of(const Configuration& set) const {
  if (!group_.family().has_paths()) return Path::by_threshold;
  return integer(set, clblast::threshold_name) == 0 ? Path::indirect : Path::direct;
}

Indices Explorer::timed_by(const Configuration& set) const {
  auto calls = sample_;
  std::erase_if(calls, [&](std::size_t i) { return group_.is_hopeless(set, i); });
  return calls;
}

// For the kernel of a path, other helpers change too little to set a candidate apart.
bool Explorer::is_of(const Round& round, const Candidate& candidate) const {
  const auto& family = group_.family();
  if (family.has_paths() && std::ranges::count(family.kernels, round.kernel) > 0)
    return candidate.path == path_of(round.base);
  const auto& table = find_kernel(round.kernel).info().table;
  return candidate.set == clblast::with_table(round.base, table, by_table(candidate.set).at(table));
}

bool Explorer::submit(const Configuration& set, const Indices& screened_for) {
  auto calls = timed_by(set);
  auto screens = screened_for;
  std::erase_if(screens, [&](std::size_t i) { return group_.is_hopeless(set, i); });
  if (calls.empty() || (screens.empty() && !screened_for.empty())) return false;

  const auto path = path_of(set);
  double cutoff_ms = 0;
  if (!screens.empty()) {
    std::ranges::sort(screens, {}, [&](std::size_t i) {
      return group_.calls[i].weight * group_.calls[i].own_ms;
    });
    const auto screen = screens[screens.size() / 2];
    std::iter_swap(calls.begin(), std::ranges::find(calls, screen));
    if (const auto* best = leader(path, screened_for)) cutoff_ms = plainly_slow * best->ms[screen];
  }
  auto request = group_.request(set, calls);
  request.fidelity = Fidelity::reduced;
  request.plan.cutoff_ms = cutoff_ms;
  for (auto& shape : request.shapes) {
    if (path != Path::by_threshold)
      shape["path"] = std::string(path == Path::direct ? "direct" : "indirect");
  }
  auto note = [&record = bench_.record, set] { record.note_launch(set); };
  in_flight_.insert(bench_.runner.submit(std::move(request), std::move(note)));
  return true;
}

const Candidate* Explorer::collect() {
  auto& runner = bench_.runner;
  const auto completion = runner.wait();
  bench_.observer.progress({tally_.evaluated, tally_.failed(), runner.now()});
  if (!completion) return nullptr;
  in_flight_.erase(completion->ticket);
  const auto& trial = completion->trial;
  const bool is_new = std::ranges::count(candidates_, trial.configuration, &Candidate::set) == 0;
  bench_.record.add_trial(is_new ? Purpose::search : Purpose::final, trial, runner.now());
  if (is_new) tally_.add_new(trial);
  if (is_new && trial.status == Status::ok) {
    builds_s_.push_back(trial.build_s);
    if (trial.measurements.size() == sample_.size())
      least_pass_s_ = std::min(least_pass_s_, trial.device_s);
  }
  return &enter(trial);
}

// Where it was not timed, it is taken to trail the best of its path by as much as where it was.
Times Explorer::times_of(const Trial& trial) const {
  Times ms(group_.calls.size());
  for (const auto& measurement : trial.measurements) {
    const auto call = std::ranges::find(group_.calls, without_run_options(measurement.shape),
                                        &WeightedCall::shape);
    if (call != group_.calls.end())
      ms[static_cast<std::size_t>(call - group_.calls.begin())] = median_ms(measurement.samples);
  }
  const auto* best = leader(path_of(trial.configuration), sample_);
  const auto yardstick = [&](std::size_t i) {
    return best != nullptr ? best->ms[i] : group_.calls[i].own_ms;
  };
  double lag = plainly_slow;
  for (const auto i : sample_) lag = std::max(lag, ms[i] / yardstick(i));
  for (const auto i : sample_) {
    if (ms[i] > 0) continue;
    ms[i] = group_.is_hopeless(trial.configuration, i) ? hopeless_loss * group_.calls[i].own_ms
                                                       : lag * yardstick(i);
  }
  return ms;
}

const Candidate& Explorer::enter(const Trial& trial) {
  const auto& set = trial.configuration;
  auto ms = is_failure(trial.status) ? Times() : times_of(trial);
  const auto known = std::ranges::find(candidates_, set, &Candidate::set);
  if (known == candidates_.end()) {
    return candidates_.emplace_back(
        Candidate{.set = set,
                  .path = path_of(set),
                  .ms = std::move(ms),
                  .cost = trial.build_s / bench_.runner.capacity() + trial.device_s,
                  .may_win = trial.status == Status::ok && !trial.measurements.empty() &&
                             (path_of(set) != Path::indirect || !breaks_a_routine(group_, set)),
                  .build_s = trial.build_s});
  }
  // The first time is the one that chance had a hand in choosing, so each new one counts for more.
  constexpr double new_share = 0.67;
  if (ms.empty()) known->ms.clear();
  for (std::size_t i = 0; i < known->ms.size(); ++i)
    known->ms[i] = std::lerp(known->ms[i], ms[i], new_share);
  ++known->timings;
  return *known;
}

}  // namespace tuner::kernels::calls
