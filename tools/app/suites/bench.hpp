// What carries out a suite's cases. Each case is measured once for each column.
#pragma once

#include <memory>

#include "db/queries.hpp"
#include "kernels/kernel.hpp"
#include "tools/app/device_choice.hpp"
#include "tools/app/suites/suite.hpp"

namespace tuner::app::bench {

// The one column of an outside client.
inline constexpr const char* client_column = "client";

// A launch and the wait for it take this much more in one process than in another.
inline constexpr double rerun_jitter_ms = 0.005;

struct Column {
  std::string key;  // in files
  std::string title;
  std::string origin;             // a library's or a program's path
  bool is_peer = false;           // its speed is not ours to answer for
  bool skips_slow_cases = false;  // so that one past the time limit is no failure
};

using Fields = std::vector<std::pair<std::string, Value>>;

struct Timing {
  double ms = 0;  // the median
  double spread = 0;
};

struct Cell {
  Trial trial;
  Fields arguments;  // as an outside client prints them
  Fields results;

  [[nodiscard]] std::optional<Timing> timing() const;
  [[nodiscard]] bool is_skipped(const Column& column) const {
    return column.skips_slow_cases && trial.status == Status::timed_out;
  }
};

struct Row {
  Case item;
  kernels::Work work;
  std::map<std::string, Cell> cells;  // by the column's key
};

class Bench {
 public:
  virtual ~Bench() = default;

  [[nodiscard]] virtual const db::Subject& subject() const = 0;  // its problem means nothing
  [[nodiscard]] virtual const std::vector<Column>& columns() const = 0;

  // Why the case cannot run on this device; empty if it can.
  [[nodiscard]] virtual std::string obstacle(const Case& /*item*/) const { return {}; }
  [[nodiscard]] virtual kernels::Work work(const Case& /*item*/) const { return {}; }

  // A difference that its clock cannot tell from chance, however steady the samples are.
  [[nodiscard]] virtual double jitter_ms() const { return 0; }

  // Empty if the column has no such case. A failure is the cell's trial.
  virtual std::optional<Cell> measure(const Case& item, const Column& column) = 0;
};

struct BenchOptions {
  std::string suite;  // as typed
  Context context;
  DeviceChoice device;
  Text client;
  Text cblas;
  Text lapack;
  bool on_host = false;
  std::optional<int> trials;
  double case_limit_s = 0;

  // For a case on the tuner's workers.
  [[nodiscard]] Request request() const;
};

// Nothing for a function of another suite.
kernels::Work blas_work(const Case& item);

// These throw InputError.
std::unique_ptr<Bench> blas_bench(const BenchOptions& options, const std::vector<Case>& cases,
                                  const db::Database& database);
std::unique_ptr<Bench> native_bench(const BenchOptions& options, const std::vector<Case>& cases,
                                    const db::Database& database);
std::unique_ptr<Bench> kernel_bench(const BenchOptions& options, const db::Database& database);
std::unique_ptr<Bench> client_bench(const BenchOptions& options);

}  // namespace tuner::app::bench
