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
Rates rates(const db::Winner& winner);  // also of a user's kernel whose files are gone

// Whether its kernel counts its operations or its bytes.
bool has_rates(const Problem& problem);

// How near a result is to what its device can do.
struct ShareOfLimit {
  double share = 0;  // above 1 if the data stays in the caches
  bool is_memory_bound = false;
  double peak = 0;                  // in GB/s if so, and else in GFLOPS
  std::optional<double> intensity;  // operations for each byte

  [[nodiscard]] std::string text() const;  // "31% of the device's 190 GFLOPS"
};

// Absent unless the device's peaks are measured and the kernel's work is known.
std::optional<ShareOfLimit> share_of_limit(const db::Winner& winner);

// A kernel's name, but the file of a user's kernel or of a workload.
std::string title_of(const db::Subject& subject, const NamedValues& settings = {});

// The faults of the library that this set is known to bring out.
std::vector<std::string> warnings(const Problem& problem, const Configuration& set);

// A sweep's figure is a mean over the sizes that it reached, or in CLBlast's files a score.
bool is_sweep(const Problem& problem);

// False for such a score, and for a set from CLBlast's source.
bool has_time(const db::Winner& winner);

// "yes", or why not.
std::string verification_text(const db::Winner& winner);

}  // namespace tuner::app
