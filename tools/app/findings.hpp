// What is said about a result wherever it is shown.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/queries.hpp"

namespace tuner::app {

// Each is absent where it means nothing, as for another tuner's kernel.
struct Rates {
  std::optional<double> gflops;
  std::optional<double> gb_per_s;

  // The one that the kernel is judged by: "GB/s", "GFLOPS" or nothing.
  [[nodiscard]] std::string unit() const;
  [[nodiscard]] std::string figure() const;
  [[nodiscard]] std::string text() const;  // both together
};

Rates rates(const Problem& problem, double time_ms);

// The faults of the library that this set is known to bring out.
std::vector<std::string> warnings(const Problem& problem, const Configuration& set);

// A sweep's figure is a mean over the sizes that it reached, or in CLBlast's files a score.
bool is_sweep(const Problem& problem);
bool has_score_for_time(const db::Winner& winner);

// "yes", or why not.
std::string verification_text(const db::Winner& winner);

}  // namespace tuner::app
