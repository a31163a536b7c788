// One run of a suite: measures its cases, stores them, and tells of each as it ends.
#pragma once

#include "db/run_record.hpp"
#include "tools/app/suites/csv_log.hpp"
#include "tools/app/suites/report.hpp"

namespace tuner::cli::bench {

class SuiteRun {
 public:
  // In `ci` mode it speaks that protocol on standard output.
  SuiteRun(const Suite& suite, Bench& bench, db::Database& database, Observer& observer, bool ci);

  void log_csv(const Text& path);
  void run(Timings earlier);

  // A case that seems slower is measured again after all the others, and its best time counts.
  void hold_against_earlier(double threshold);

  // Also after an error or an interrupt.
  void finish_logs();

  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  void run_largest(const std::vector<Case>& range);
  Row measure(const Case& item);
  [[nodiscard]] std::vector<Change> pair_with_earlier() const;
  void keep(const Row& row);
  void store(Purpose purpose, const Case& item, const Column& column, Trial trial);
  void fail(const Case& item, const Column& column, const std::string& why);

  const Suite& suite_;
  Bench& bench_;
  Observer& observer_;
  bool ci_;
  db::RunRecord record_;
  double began_s_;
  Timings earlier_;
  Report report_;
  std::vector<CsvLog> logs_;
  bool has_failed_ = false;
};

}  // namespace tuner::cli::bench
