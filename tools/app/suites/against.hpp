// Holds a suite's times against an earlier run's.
#pragma once

#include "tools/app/suites/bench.hpp"

namespace tuner::app::bench {

// Runs are stored under this command and this kernel's name. A trial's configuration holds its
// `case` and its `column`.
inline constexpr const char* stored_name = "bench";

// Of a trial that marks a slowdown. Such a run is not what `last` stands for.
inline constexpr Status slowdown_status = Status::cut_short;

inline Problem stored_problem(const Suite& suite) {
  return {stored_name, Precision::unstated, overlay(suite.options, {{"suite", suite.name}})};
}

// By the case's name and the column's key.
using Timings = std::map<std::pair<std::string, std::string>, Timing>;

Timings stored_timings(const db::Database& database, const std::string& run);

// `run` is "last", the start of a stored run's id, or a file. Throws InputError, also if it has
// none of the suite's cases.
Timings earlier_timings(const std::string& run, const Suite& suite, const Device& device,
                        const db::Database& database);

struct Change {
  Case item;
  Column column;
  Timing before;
  Timing now;
  bool is_slowdown = false;
};

// Beyond both the threshold, a fraction, and the noise of the two.
bool is_slowdown(const Timing& before, const Timing& now, double threshold, double jitter_ms);

}  // namespace tuner::app::bench
