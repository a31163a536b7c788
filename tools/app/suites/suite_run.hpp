// One run of a suite: measures its cases, stores them, and tells of each as it ends.
#pragma once

#include "db/run_record.hpp"
#include "tools/app/suites/against.hpp"

namespace tuner::app::bench {

struct SuiteReport {
  std::string suite;
  std::string run_id;
  std::string device;
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::optional<std::vector<Change>> changes;                // under --against
  std::vector<std::pair<std::string, std::string>> skipped;  // whole cases, and why
};

// Hears of results as they come. A name is a case's, with its column's if there are several.
struct SuiteListener {
  std::function<void(const Row&)> on_row = [](const Row&) {};
  std::function<void(const std::string& name, double ms)> on_time = [](const std::string&, double) {
  };
  std::function<void(const std::string& name)> on_failure = [](const std::string&) {};
};

class SuiteRun {
 public:
  // With `only_largest`, of a range of sizes it runs the largest that fits the time limit.
  SuiteRun(const Suite& suite, Bench& bench, db::Database& database, Observer& observer,
           bool only_largest, SuiteListener listener);

  void run(Timings earlier);

  // A case that seems slower is measured again after all the others, and its best time counts.
  void hold_against_earlier(double threshold);

  [[nodiscard]] const SuiteReport& report() const { return report_; }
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
  bool only_largest_;
  SuiteListener listener_;
  db::RunRecord record_;
  double began_s_;
  Timings earlier_;
  SuiteReport report_;
  bool has_failed_ = false;
};

}  // namespace tuner::app::bench
