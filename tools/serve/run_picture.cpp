#include <algorithm>
#include <cmath>

#include "db/formats/json_reader.hpp"
#include "db/result_table.hpp"
#include "db/row_reader.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "tools/app/energy_front.hpp"
#include "tools/app/upkeep/runs.hpp"
#include "tools/serve/pictures.hpp"
#include "tuner/core/json.hpp"

namespace tuner::service {
namespace {

constexpr std::size_t most_points = 1000;
constexpr std::size_t most_bins = 30;
constexpr std::size_t most_values = 24;  // of one parameter
constexpr std::size_t most_causes = 12;
constexpr std::size_t cause_prefix = 60;

struct Point {
  std::size_t trial;
  double at_s;
  double time_ms;
};

// Thinned out evenly, with the last one kept.
Json points_json(const std::vector<Point>& points) {
  auto list = Json::array();
  const auto step = points.size() / most_points + 1;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if ((points.size() - 1 - i) % step != 0) continue;
    list.push_back(
        {{"trial", points[i].trial}, {"at_s", points[i].at_s}, {"time_ms", points[i].time_ms}});
  }
  return list;
}

// In bins of equal ratio.
Json histogram(const std::vector<Point>& points) {
  auto bins = Json::array();
  if (points.empty()) return bins;
  const auto [least, most] = std::ranges::minmax(points, {}, &Point::time_ms);
  const double span = std::log(most.time_ms) - std::log(least.time_ms) + 1e-6;
  std::vector<int> counts(std::min(most_bins, points.size() / 2 + 1));
  const auto width = span / static_cast<double>(counts.size());
  for (const auto& point : points)
    ++counts.at(
        static_cast<std::size_t>((std::log(point.time_ms) - std::log(least.time_ms)) / width));
  double from_ms = least.time_ms;
  for (const int count : counts) {
    bins.push_back({{"from_ms", from_ms}, {"to_ms", from_ms * std::exp(width)}, {"trials", count}});
    from_ms *= std::exp(width);
  }
  return bins;
}

Json value_json(const Value& value, std::vector<float>& times) {
  std::ranges::sort(times);
  const auto quantile = [&](std::size_t quarters) {
    return times[(times.size() - 1) * quarters / 4];
  };
  return {{"value", value},          {"trials", times.size()},   {"best_ms", quantile(0)},
          {"lower_ms", quantile(1)}, {"median_ms", quantile(2)}, {"upper_ms", quantile(3)}};
}

// A workload's trials are timed at different calls. They can be compared by the time of all calls,
// with the baseline's time for those that a trial left out.
class WorkloadTime {
 public:
  WorkloadTime(const db::Database& database, const std::string& run_id) {
    database.query("SELECT lineup FROM lineups WHERE run_id = ?", {run_id},
                   [&](const db::Row& row) {
                     const DispatchTable table = Json::parse(row.view("lineup"));
                     for (const auto& call : table.calls) counts_[call.shape] = call.count;
                   });
  }

  // 0 for a trial at none of the calls.
  double of(const db::Row& row) {
    const auto measurements = db::read_trial(row).measurements;
    if (row.view("purpose") == "baseline") baseline_ = measurements;
    double sum_ms = 0;
    bool has_call = false;
    for (const auto& call : baseline_) {
      const auto own = std::ranges::find_if(measurements, [&](const Measurement& each) {
        return std::ranges::includes(each.shape, call.shape);
      });
      has_call |= own != measurements.end();
      const auto& samples = (own != measurements.end() ? *own : call).samples;
      if (!samples.empty())
        sum_ms +=
            counts_.try_emplace(call.shape, 1).first->second * median_ms(samples, Clock::host);
    }
    return has_call ? sum_ms : 0;
  }

 private:
  std::map<Shape, double> counts_;  // they are stored when the run ends
  std::vector<Measurement> baseline_;
};

class Picture {
 public:
  void add(const db::Row& row, double time_ms) {
    const auto status = parse_status(row.text("status"));
    ++trials_;
    if (is_failure(status)) return add_failure(row.text("status"), db::cause_without_log(row));
    if (!(time_ms > 0)) return;
    if (row.text("purpose") == "baseline") baseline_ms_ = time_ms;
    points_.push_back({trials_, row.real("at_s"), time_ms});
    if (records_.empty() || time_ms < records_.back().time_ms) records_.push_back(points_.back());
    for (const auto& [name, value] : db::read_values(row.text("configuration"))) {
      table_.set(name, value);
      times_[name][value].push_back(static_cast<float>(time_ms));
    }
    table_.add(status, time_ms);
  }

  void write(Json& out) {
    out["baseline_ms"] = or_null(baseline_ms_);
    out["points"] = points_json(points_);
    out["best_so_far"] = points_json(records_);
    out["spread"] = histogram(points_);
    out["effects"] = effects();
    out["failures"] = failures();
  }

 private:
  // Causes that differ only in their numbers, or late in the text, count as one.
  void add_failure(const std::string& status, const std::string& cause) {
    auto gist = cause;
    std::erase_if(gist,
                  [](unsigned char c) { return std::isdigit(c) != 0 || c == '.' || c == '-'; });
    ++failures_.try_emplace({status, gist.substr(0, cause_prefix)}, cause, 0).first->second.second;
  }

  Json effects() {
    auto shares = table_.effects();
    for (const auto& [name, values] : times_) {  // too few trials tell no share
      if (values.size() > 1 &&
          std::ranges::find(shares, name, &db::Effects::value_type::first) == shares.end())
        shares.emplace_back(name, NAN);
    }
    auto list = Json::array();
    for (const auto& [name, share] : shares) {
      auto values = Json::array();
      const auto step = (times_[name].size() - 1) / most_values + 1;
      std::size_t place = 0;
      for (auto& [value, times] : times_[name]) {
        if (place++ % step == 0) values.push_back(value_json(value, times));
      }
      list.push_back({{"parameter", name},
                      {"share", std::isnan(share) ? Json() : Json(share)},
                      {"values", values}});
    }
    return list;
  }

  // The rare causes of a status are counted together.
  [[nodiscard]] Json failures() const {
    std::vector<std::tuple<int, std::string, std::string>> ranked;
    for (const auto& [key, failure] : failures_)
      ranked.emplace_back(failure.second, key.first, failure.first);
    std::ranges::sort(ranked, std::greater{});
    auto list = Json::array();
    std::map<std::string, int> others;
    for (const auto& [count, status, cause] : ranked) {
      if (list.size() < most_causes) {
        list.push_back({{"status", status}, {"cause", cause}, {"trials", count}});
      } else {
        others[status] += count;
      }
    }
    for (const auto& [status, count] : others)
      list.push_back({{"status", status}, {"cause", "other causes"}, {"trials", count}});
    return list;
  }

  std::size_t trials_ = 0;
  std::optional<double> baseline_ms_;
  std::vector<Point> points_;
  std::vector<Point> records_;
  db::ResultTable table_;
  std::map<std::string, std::map<Value, std::vector<float>>> times_;
  std::map<std::pair<std::string, std::string>, std::pair<std::string, int>> failures_;
};

// At their first shape.
std::vector<Standing> metered_finalists(const db::Database& database, const db::StoredRun& run) {
  std::vector<Standing> standings;
  database.query(
      "SELECT * FROM trials WHERE run_id = ? AND purpose = 'final' AND instr(measurements, ?)",
      {run.id, energy_metric}, [&](const db::Row& row) {
        db::read_or_pass_over(run.is_imported, [&] {
          auto trial = db::read_trial(row);
          if (!trial.measurements.empty())
            standings.push_back({.configuration = trial.configuration,
                                 .time_ms = row.real("time_ms"),
                                 .metrics = trial.measurements.front().metrics});
        });
      });
  return standings;
}

}  // namespace

Json run_picture(const db::Database& database, const db::StoredRun& run) {
  Picture picture;
  std::optional<WorkloadTime> workload;
  if (run.subject.problem.kernel == kernels::calls::problem_name)
    db::read_or_pass_over(run.is_imported, [&] { workload.emplace(database, run.id); });
  database.query(
      "SELECT * FROM trials WHERE run_id = ? AND (purpose IN ('baseline', 'search') OR status NOT "
      "IN ('ok', 'cut short')) ORDER BY sequence",
      {run.id}, [&](const db::Row& row) {
        picture.add(row, workload ? workload->of(row) : row.real("time_ms"));
      });
  auto out = app::run_json(database, run);
  picture.write(out);
  out["metered"] = app::front_json(metered_finalists(database, run));
  return out;
}

}  // namespace tuner::service
