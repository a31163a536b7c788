#include "tools/app/suites/suite_run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::app::bench {
namespace {

constexpr int most_retimings = 3;

db::RunInfo run_info(const Suite& suite, const Bench& bench) {
  db::RunInfo info{stored_name, bench.subject()};
  info.subject.problem = stored_problem(suite);
  for (const auto& column : bench.columns()) info.settings[column.key] = column.origin;
  return info;
}

std::string full_name(const Case& item, const Column& column, const std::vector<Column>& columns) {
  return item.name() + (columns.size() > 1 ? " " + column.key : "");
}

}  // namespace

SuiteRun::SuiteRun(const Suite& suite, Bench& bench, db::Database& database, Observer& observer,
                   bool only_largest, SuiteListener listener)
    : suite_(suite),
      bench_(bench),
      observer_(observer),
      only_largest_(only_largest),
      listener_(std::move(listener)),
      record_(database, run_info(suite, bench)),
      began_s_(uptime_s()),
      report_{suite.name, record_.id(), bench.subject().device.name, bench.columns()} {}

void SuiteRun::run(Timings earlier) {
  earlier_ = std::move(earlier);
  std::vector<Case> cases;
  for (const auto& item : suite_.cases) {
    const auto obstacle = bench_.obstacle(item);
    if (obstacle.empty()) {
      cases.push_back(item);
    } else {
      log::info("Skipped {}: {}.", item.name(), obstacle);
      report_.skipped.emplace_back(item.name(), obstacle);
    }
  }
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto& item = cases[i];
    if (!only_largest_ || !item.is_in_range) {
      observer_.stage(fmt::format("{} of {}: {}", i + 1, cases.size(), item.name()));
      keep(measure(item));
      continue;
    }
    std::vector<Case> range;
    std::ranges::copy_if(cases, std::back_inserter(range), [&](const Case& other) {
      return other.is_in_range && other.function == item.function &&
             other.precision == item.precision;
    });
    if (range.back().arguments == item.arguments) run_largest(range);
  }
}

// By halving, since each try that is too large costs the whole limit.
void SuiteRun::run_largest(const std::vector<Case>& range) {
  std::optional<Row> largest;
  Row row;
  for (std::size_t low = 0, high = range.size(), at = high - 1; low < high; at = (low + high) / 2) {
    observer_.stage(range[at].name());
    row = measure(range[at]);
    bool is_too_slow = false;
    for (const auto& column : report_.columns) {
      if (column.is_peer || !row.cells.contains(column.key)) continue;
      const auto status = row.cells.at(column.key).trial.status;
      if (!is_failure(status)) continue;
      // A size that was in time before has got slower.
      if (status != Status::timed_out || earlier_.contains({row.item.name(), column.key}))
        return keep(row);
      is_too_slow = true;
    }
    if (is_too_slow) {
      high = at;
    } else {
      low = at + 1;
      largest = row;
    }
  }
  keep(largest.value_or(row));
}

Row SuiteRun::measure(const Case& item) {
  Row row{item, bench_.work(item)};
  for (const auto& column : report_.columns) {
    if (auto cell = bench_.measure(item, column)) row.cells[column.key] = std::move(*cell);
  }
  return row;
}

void SuiteRun::keep(const Row& row) {
  for (const auto& column : report_.columns) {
    if (!row.cells.contains(column.key)) continue;
    const auto& cell = row.cells.at(column.key);
    const auto status = cell.trial.status;
    store(Purpose::search, row.item, column, cell.trial);
    if (const auto timing = cell.timing())
      listener_.on_time(full_name(row.item, column, report_.columns), timing->ms);
    if (!is_failure(status) && !cell.timing())
      log::info("Note: {} gave no finite time.", row.item.name());
    // A size that was in time before has got slower.
    if (cell.is_skipped(column) &&
        (column.is_peer || !earlier_.contains({row.item.name(), column.key}))) {
      log::info("Skipped {}, {}: it does not fit --case-limit.", row.item.name(), column.title);
    } else if (is_failure(status) && (!column.is_peer || status != Status::timed_out)) {
      fail(row.item, column, fmt::format("{}: {}", to_text(status), cell.trial.cause));
    }
  }
  report_.rows.push_back(row);
  listener_.on_row(row);
}

void SuiteRun::store(Purpose purpose, const Case& item, const Column& column, Trial trial) {
  trial.configuration = {{"case", item.name()}, {"column", column.key}};
  record_.add_trial(purpose, trial, uptime_s() - began_s_);
}

void SuiteRun::fail(const Case& item, const Column& column, const std::string& why) {
  has_failed_ = true;
  log::info("FAILED {}, {}: {}", item.name(), column.title, why);
  listener_.on_failure(full_name(item, column, report_.columns));
}

std::vector<Change> SuiteRun::pair_with_earlier() const {
  std::vector<Change> changes;
  for (const auto& row : report_.rows) {
    for (const auto& column : report_.columns) {
      const auto before = earlier_.find({row.item.name(), column.key});
      if (column.is_peer || before == earlier_.end() || !row.cells.contains(column.key)) continue;
      if (const auto now = row.cells.at(column.key).timing())
        changes.push_back({row.item, column, before->second, *now});
    }
  }
  if (changes.empty() && !has_failed_)
    throw JobError("--against: no case that ran has a time in both runs");
  const auto unmatched = std::ranges::count_if(report_.rows, [&](const Row& row) {
    return std::ranges::none_of(
        changes, [&](const Change& change) { return change.item.name() == row.item.name(); });
  });
  if (unmatched > 0)
    log::info("Note: {} of {} cases lack a time in one of the runs, and are not compared.",
              unmatched, report_.rows.size());
  return changes;
}

void SuiteRun::hold_against_earlier(double threshold) {
  auto& changes = report_.changes.emplace(pair_with_earlier());
  const auto judge = [&](Change& change) {
    return change.is_slowdown =
               is_slowdown(change.before, change.now, threshold, bench_.jitter_ms());
  };
  for (int round = 0; round < most_retimings; ++round) {
    for (auto& change : changes) {
      if (!judge(change)) continue;
      observer_.stage("again: " + change.item.name());
      const auto cell = bench_.measure(change.item, change.column).value();
      store(Purpose::final, change.item, change.column, cell.trial);
      if (const auto timing = cell.timing(); timing && timing->ms < change.now.ms)
        change.now = *timing;
    }
  }
  for (auto& change : changes) {
    if (!judge(change)) continue;
    const auto why = fmt::format("slower: {} instead of {}", format_ms(change.now.ms),
                                 format_ms(change.before.ms));
    store(Purpose::final, change.item, change.column, {.status = slowdown_status, .cause = why});
    fail(change.item, change.column, why);
  }
}

}  // namespace tuner::app::bench
