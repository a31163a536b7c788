// What another tuner's file says: the results of one problem on one device.
#pragma once

#include <functional>
#include <optional>

#include "db/formats/objective.hpp"
#include "db/result_table.hpp"
#include "tuner/core/device.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner::db {

struct ForeignRun {
  std::string format;
  std::string identity;  // hashed with the results to give the run's id
  Device device;
  Problem problem;
  Clock clock = Clock::device;
  ResultTable results;
  Configuration named_winner;    // empty if the file names none
  bool is_one_stage = false;     // the kernel is tuned in two stages, each with a file of its own
  NamedValues settings;          // stored with its run
  std::optional<Scores> scores;  // if the objective is not the time

  // By the objective, so that lower is better; empty for a result that cannot win.
  [[nodiscard]] std::optional<double> cost(std::size_t row) const;
  [[nodiscard]] std::optional<std::size_t> best_row() const;
};

using ForeignRunSink = std::function<void(const ForeignRun&)>;

// What the user says about a file. The names apply where the file has none.
struct ImportOptions {
  std::optional<std::string> kernel;
  std::optional<std::string> device;
  std::optional<std::string> source;   // in place of the path, for a file that came over a network
  std::optional<Objective> objective;  // in place of the file's
};

}  // namespace tuner::db
