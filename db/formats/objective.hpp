// What another tuner optimised, where that was not the time. Its files name the objective, but do
// not say whether higher is better.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tuner::db {

struct Objective {
  std::string name;
  bool is_maximized = false;
};

struct Scores {
  Objective objective;
  std::vector<double> values;  // by result; NaN for one that has none
};

// Collects every measurement that may be the objective, since a file can name that after its
// results.
class Metrics {
 public:
  // The user's choice overrules the file's.
  explicit Metrics(std::optional<Objective> chosen) : chosen_(std::move(chosen)) {}

  void set(std::size_t row, std::string_view name, double value);

  // Empty if the objective is the time. `named` is the file's, if any. Throws InputError if its
  // direction is unknown, or if no result has it.
  std::optional<Scores> take(const std::string& named, std::size_t rows);

 private:
  std::optional<Objective> chosen_;
  std::map<std::string, std::optional<std::vector<double>>, std::less<>> columns_;
  std::size_t cells_ = 0;
};

// Kernel Tuner's name for a kernel's time, or KTT's.
bool is_time(std::string_view metric);

}  // namespace tuner::db
