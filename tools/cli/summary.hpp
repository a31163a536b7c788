// What `tune` prints when it is done.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/queries.hpp"

namespace tuner::cli {

struct Summary {
  db::Subject subject;
  std::string run_id;
  Configuration current;
  TuningResult result;
  std::optional<Threshold> threshold;
  double operations = 0;
  double wall_s = 0;
  int workers = 0;
  std::uint64_t seed = 0;
  std::vector<std::string> exported;
  std::string export_command;
};

void print_summary(const Summary& summary);
void print_summary_json(const Summary& summary);

}  // namespace tuner::cli
