#include "tools/cli/print/suite_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/app/winner_json.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli::bench {
namespace {

std::optional<Timing> timing_of(const Row& row, const Column& column) {
  return row.cells.contains(column.key) ? row.cells.at(column.key).timing() : std::nullopt;
}

// A generator's case has its engine and distribution in its function's name.
std::string family_of(const Row& row) {
  return row.item.function.substr(0, row.item.function.find('<'));
}

std::string status_of(const Cell& cell, const Column& column) {
  return std::string(cell.is_skipped(column) ? "skipped" : to_text(cell.trial.status));
}

struct Line {
  std::string name;
  std::string unit;
  std::map<std::string, double> figures;  // by column

  [[nodiscard]] std::string fastest() const {
    const auto best = std::ranges::max_element(figures, {}, [&](const auto& figure) {
      return unit == "ms" ? -figure.second : figure.second;
    });
    return best == figures.end() ? "" : best->first;
  }
};

Line line_of(const Row& row, const std::vector<Column>& columns) {
  Line line{row.item.name(), unit_of(row)};
  for (const auto& column : columns) {
    if (const auto timing = timing_of(row, column))
      line.figures[column.key] = figure_of(row, *timing);
  }
  return line;
}

// For each function and precision. Only its cases with the most columns count, to be comparable.
std::vector<Line> geometric_means(const SuiteReport& report) {
  std::vector<std::pair<std::string, std::vector<Line>>> groups;
  for (const auto& row : report.rows) {
    const auto name = trimmed(Case{family_of(row), row.item.precision}.name());
    auto group = std::ranges::find(groups, name, [](const auto& each) { return each.first; });
    if (group == groups.end()) group = groups.insert(group, {name, {}});
    group->second.push_back(line_of(row, report.columns));
  }
  std::vector<Line> means;
  for (auto& [name, lines] : groups) {
    const auto fullest =
        std::ranges::max(lines, {}, [](const Line& line) { return line.figures.size(); });
    const auto key = [](const auto& figure) { return figure.first; };
    std::erase_if(lines, [&](const Line& line) {
      return !std::ranges::equal(line.figures, fullest.figures, {}, key, key);
    });
    auto& mean = means.emplace_back(Line{name, fullest.unit});
    for (const auto& line : lines) {
      for (const auto& [column, figure] : line.figures)
        mean.figures.try_emplace(column, 1).first->second *=
            std::pow(figure, 1 / static_cast<double>(lines.size()));
    }
  }
  return means;
}

std::vector<std::string> cells_of(const Line& line, const std::vector<Column>& columns,
                                  const Row* row) {
  std::vector cells{line.name, line.unit};
  for (const auto& column : columns) {
    auto& cell = cells.emplace_back();
    if (line.figures.contains(column.key)) {
      const double figure = line.figures.at(column.key);
      cell = figure < 1000 ? fmt::format("{:#.4g}", figure) : fmt::format("{:.0f}", figure);
      if (columns.size() > 1 && line.fastest() == column.key) cell += " *";
    } else if (row != nullptr && row->cells.contains(column.key)) {
      const auto& ran = row->cells.at(column.key);
      cell = is_failure(ran.trial.status) ? status_of(ran, column) : "no time";
    }
  }
  if (const auto timing =
          row != nullptr && row->work.items > 0 ? timing_of(*row, columns.front()) : std::nullopt)
    cells.insert(cells.end(), {format_ms(timing->ms),
                               fmt::format("{:#.4g}", row->work.items / timing->ms / 1e6)});
  return cells;
}

void print_changes(const std::vector<Change>& changes) {
  Table table{{"slower", "", "before", "now", ""}};
  double logs = 0;
  for (const auto& [item, column, before, now, is_slowdown] : changes) {
    logs += std::log(now.ms / before.ms);
    if (is_slowdown)
      table.push_back({item.name(), column.title, format_ms(before.ms), format_ms(now.ms),
                       fmt::format("{:+.1f}%", 100 * (now.ms / before.ms - 1))});
  }
  if (changes.empty()) return;
  fmt::print(
      "\nAgainst the earlier run, times changed by {:+.1f}% on average; {} of {} got slower.\n",
      100 * std::expm1(logs / static_cast<double>(changes.size())), table.size() - 1,
      changes.size());
  if (table.size() > 1) print_table(table, "  ");
}

Json cell_json(const Row& row, const Column& column) {
  const auto& cell = row.cells.at(column.key);
  const auto timing = cell.timing();
  Json out{{"status", status_of(cell, column)},
           {"cause", cell.trial.cause},
           {"time_ms", timing ? Json(timing->ms) : Json()},
           {"spread", timing ? timing->spread : 0},
           {"figure", timing ? Json(figure_of(row, *timing)) : Json()}};
  for (const auto& [name, value] : rates_of(row, timing)) out[name] = timing ? Json(value) : Json();
  for (const auto& [name, value] : cell.arguments) out["arguments"][name] = value;
  for (const auto& [name, value] : cell.results) out["results"][name] = value;
  return out;
}

}  // namespace

std::string unit_of(const Row& row) {
  if (row.work.bytes > 0) return "GB/s";
  return row.work.operations > 0 ? "GFLOPS" : "ms";
}

double figure_of(const Row& row, const Timing& timing) {
  const double amount = row.work.bytes > 0 ? row.work.bytes : row.work.operations;
  return amount > 0 ? amount / timing.ms / 1e6 : timing.ms;
}

Fields rates_of(const Row& row, const std::optional<Timing>& timing) {
  if (row.work.items == 0) return {};
  const auto rate = [&](double amount) { return timing ? Value(1000 * amount / timing->ms) : ""; };
  return {{"bytes_per_second", rate(row.work.bytes)}, {"items_per_second", rate(row.work.items)}};
}

void print_report(const SuiteReport& report) {
  fmt::print("\nSuite {} on {}, run {}\n", report.suite, report.device, report.run_id);
  Table table{{"case", "unit"}};
  for (const auto& column : report.columns) {
    fmt::print("  {}: {}\n", column.title, column.origin);
    table.front().push_back(column.title);
  }
  if (!report.rows.empty() && report.rows.front().work.items > 0)
    table.front().insert(table.front().end(),
                         {report.columns.front().title + "'s time", "10^9 items/s"});
  auto rows = report.rows;  // the functions of a group ran in turns
  const auto first_of = [&](const Row& row) {
    return std::ranges::find_if(report.rows, [&](const Row& other) {
      return other.item.function == row.item.function && other.item.precision == row.item.precision;
    });
  };
  std::ranges::stable_sort(rows, {}, first_of);
  for (const auto& row : rows)
    table.push_back(cells_of(line_of(row, report.columns), report.columns, &row));
  table.emplace_back();
  for (auto& mean : geometric_means(report)) {
    mean.name = "geometric mean, " + mean.name;
    table.push_back(cells_of(mean, report.columns, nullptr));
  }
  fmt::print("{}\n", report.columns.size() > 1 ? "  * marks the fastest.\n" : "");
  print_table(table, "  ");
  if (!report.skipped.empty())
    fmt::print("\nSkipped, for the reasons given above: {}.\n",
               counted(std::ssize(report.skipped), "case"));
  if (report.changes) print_changes(*report.changes);
}

std::string report_json(const SuiteReport& report) {
  Json out{{"suite", report.suite},
           {"run", report.run_id},
           {"device", report.device},
           {"cases", Json::array()},
           {"geometric_means", Json::array()},
           {"skipped", Json::array()},
           {"against", nullptr}};
  for (const auto& [name, cause] : report.skipped)
    out["skipped"].push_back({{"name", name}, {"cause", cause}});
  for (const auto& column : report.columns)
    out["columns"].push_back({{"name", column.key}, {"origin", column.origin}});
  for (const auto& row : report.rows) {
    Json results = Json::object();
    for (const auto& column : report.columns) {
      if (row.cells.contains(column.key)) results[column.key] = cell_json(row, column);
    }
    out["cases"].push_back({{"name", row.item.name()},
                            {"function", row.item.function},
                            {"precision", app::precision_json(row.item.precision)},
                            {"arguments", row.item.arguments},
                            {"unit", unit_of(row)},
                            {"fastest", line_of(row, report.columns).fastest()},
                            {"results", results}});
  }
  for (const auto& [name, unit, figures] : geometric_means(report))
    out["geometric_means"].push_back({{"name", name}, {"unit", unit}, {"figures", figures}});
  if (report.changes) out["against"] = Json::array();
  for (const auto& change : report.changes.value_or(std::vector<Change>())) {
    out["against"].push_back({{"name", change.item.name()},
                              {"column", change.column.key},
                              {"before_ms", change.before.ms},
                              {"time_ms", change.now.ms},
                              {"is_slowdown", change.is_slowdown}});
  }
  return dump(out, 2) + "\n";
}

}  // namespace tuner::cli::bench
