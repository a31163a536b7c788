// Sets the winners of devices, drivers, libraries or runs side by side.
#pragma once

#include "db/comparison.hpp"
#include "tools/app/device_choice.hpp"
#include "tools/app/problem_choice.hpp"
#include "tools/app/winner_race.hpp"

namespace tuner::app {

struct CompareRequest {
  // Each is a device's number or name, a driver, a library or a run's id; none for all.
  std::vector<std::string> columns;
  ProblemChoice problem;
  bool by_run = false;
  bool measures = false;  // the winners again, on `device`
  DeviceChoice device;
};

struct ComparedProblem {
  db::Comparison comparison;
  std::optional<WinnerRace> measured;
};

// Those with something to compare come first.
std::vector<ComparedProblem> compare(const Context& context, CompareRequest request);

}  // namespace tuner::app
