// Times candidates on a group's calls. Each is compiled once and timed on all of them, so what one
// round finds out serves every later one, whichever calls that is for.
#pragma once

#include <map>
#include <set>

#include "kernels/clblast/calls/choice.hpp"

namespace tuner::kernels::calls {

struct Exploration {
  const StrategyEntry* strategy = nullptr;
  std::uint64_t seed = 0;
  std::string space;
  std::map<std::string, std::vector<Configuration>> starts;  // by kernel
  bool may_stop_early = false;
  bool retry_failed = false;
};

// A search of one kernel's space, for the weighted time of some calls.
struct Round {
  std::string kernel;
  Configuration base;  // gives the other tables, and with its threshold the path
  Indices calls;
  double until_s = 0;
  int most_trials = 0;
};

class Explorer {
 public:
  // Takes over the trials of earlier runs. Only the calls of the sample are timed.
  Explorer(JobContext bench, const CallGroup& group, Indices sample, Exploration how);

  void search(const Round& round);

  // Times these sets on the whole sample, again if they were timed before.
  void time_sets(const std::vector<Configuration>& sets);

  // Waits for the trials in flight, and drops those that are not done by then.
  void finish(double deadline_s);

  void ban(std::size_t candidate) { candidates_[candidate].may_win = false; }

  [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_; }
  [[nodiscard]] const Candidate* leader(Path path, const Indices& calls) const;
  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] int begun() const { return tally_.evaluated + static_cast<int>(in_flight_.size()); }

  // Of a candidate that ran on the whole sample.
  [[nodiscard]] double usual_build_s() const;
  [[nodiscard]] double least_pass_s() const { return least_pass_s_; }

 private:
  [[nodiscard]] Path path_of(const Configuration& set) const;
  [[nodiscard]] Indices timed_by(const Configuration& set) const;
  [[nodiscard]] bool is_of(const Round& round, const Candidate& candidate) const;
  [[nodiscard]] Times times_of(const Trial& trial) const;
  bool submit(const Configuration& set, const Indices& screened_for);
  const Candidate* collect();
  const Candidate& enter(const Trial& trial);

  JobContext bench_;
  const CallGroup& group_;
  Indices sample_;
  Exploration how_;
  std::vector<Candidate> candidates_;
  std::set<Ticket> in_flight_;
  Tally tally_;
  std::vector<double> builds_s_;
  double least_pass_s_;
};

// The set with the threshold that sends all calls down one path.
Configuration on_path(Configuration set, Path path);

}  // namespace tuner::kernels::calls
