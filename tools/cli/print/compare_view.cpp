#include "tools/cli/print/compare_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tools/app/curve.hpp"
#include "tools/app/findings.hpp"
#include "tools/cli/print/spread_view.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

constexpr std::size_t most_effects = 3;
constexpr double least_effect = 0.02;

// Wider than this, a table is turned, so that each device has a line.
constexpr std::size_t most_columns = 6;

// A label with more letters stands below the table, and only its number above the column.
constexpr std::size_t longest_heading = 28;

std::string slowdown_text(const db::Slowdown& slowdown) {
  if (!slowdown) return "not tried";
  return std::isinf(*slowdown) ? "fails" : fmt::format("{:.2f}×", *slowdown);
}

std::string effects_text(const db::ComparedColumn& column) {
  std::vector<std::string> parts;
  for (const auto& [name, share] : column.effects) {
    if (parts.size() < most_effects && share >= least_effect)
      parts.push_back(fmt::format("{} {:.0f}%", name, 100 * share));
  }
  return join(parts);
}

class Section {
 public:
  explicit Section(const app::ComparedProblem& compared)
      : comparison_(compared.comparison),
        problem_(comparison_.problem),
        labels_(column_labels(comparison_)) {
    add_headings();
    add_speeds();
    add_spread();
    add_parameters();
    if (!app::is_sweep(problem_)) add_losses();
    if (compared.measured) add_race(*compared.measured);
    add_warnings();
  }

  void print(bool as_markdown) const {
    const auto title = to_text(problem_);
    const auto table = labels_.size() > most_columns ? transposed(table_) : table_;
    if (as_markdown) {
      fmt::print("## {}\n\n", markdown_text(title));
      print_markdown_table(table);
      if (!notes_.empty()) fmt::print("\n");
      for (const auto& note : notes_) fmt::print("- {}\n", markdown_text(note));
    } else {
      fmt::print("{}\n", printable(title));
      print_table(table, "  ");
      for (const auto& note : notes_) fmt::print("  {}\n", printable(note));
    }
  }

 private:
  // A row of empty cells is left out.
  void add(const std::string& name, const auto& cell) {
    std::vector<std::string> row{name};
    for (std::size_t i = 0; i < labels_.size(); ++i) row.push_back(cell(comparison_.columns[i], i));
    if (std::any_of(row.begin() + 1, row.end(), [](const auto& text) { return !text.empty(); }))
      table_.push_back(std::move(row));
  }

  void add_headings() {
    const auto is_long = [](const std::string& label) { return label.size() > longest_heading; };
    const bool has_legend = labels_.size() > 1 && labels_.size() <= most_columns &&
                            std::ranges::any_of(labels_, is_long);
    add("", [&](const db::ComparedColumn&, std::size_t i) {
      auto heading = fmt::format("{}: {}", i + 1, labels_[i]);
      if (!has_legend) return heading;
      notes_.push_back(heading);
      return std::to_string(i + 1);
    });
  }

  void add_speeds() {
    const auto ratios = time_ratios(comparison_);
    add("time", [](const db::ComparedColumn& c, std::size_t) {
      return app::has_score_for_time(c.winner) ? "" : format_ms(c.winner.standing.time_ms);
    });
    add(app::rates(problem_, 1).unit(), [&](const db::ComparedColumn& c, std::size_t) {
      return app::rates(problem_, c.winner.standing.time_ms).figure();
    });
    add("time ratio", [&](const db::ComparedColumn&, std::size_t i) {
      return ratios[i] ? slowdown_text(ratios[i]) : "";
    });
    add("verified",
        [](const db::ComparedColumn& c, std::size_t) { return app::verification_text(c.winner); });

    std::vector<std::string> on_host;
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      if (comparison_.columns[i].winner.standing.clock == Clock::host)
        on_host.push_back(std::to_string(i + 1));
    }
    if (ratios.front() && !on_host.empty() && on_host.size() < labels_.size()) {
      notes_.push_back(fmt::format(
          "The time of {} is on the host's clock, which includes the launch; the others' is not.",
          join(on_host)));
    }
  }

  void add_spread() {
    const auto figure = [&](const char* name, double Speedups::* member) {
      add(name, [&](const db::ComparedColumn& c, std::size_t) {
        const auto speedups = app::speedups_of(c.winner.spread.get());
        return speedups ? fmt::format("{:.2f}×", (*speedups).*member) : "";
      });
    };
    figure("mean speed-up", &Speedups::mean);
    figure("worst speed-up", &Speedups::worst);
    add("speed by size", [&](const db::ComparedColumn& c, std::size_t) {
      const auto& table = c.winner.spread;
      return table ? sparkline(app::curve_of(problem_, *table, table->single())) : "";
    });
  }

  void add_parameters() {
    bool any_differs = false;
    for (const auto& [name, differs] : parameter_differences(comparison_)) {
      any_differs = any_differs || differs;
      add(name + (differs ? " *" : ""), [&name = name](const db::ComparedColumn& c, std::size_t) {
        const auto& set = c.winner.standing.configuration;
        return set.contains(name) ? to_text(set.at(name)) : "";
      });
    }
    if (labels_.size() > 1)
      notes_.emplace_back(any_differs ? "* The winners differ in this."
                                      : "The winners are the same.");
  }

  void add_losses() {
    for (std::size_t j = 0; j < comparison_.columns.front().of_winners.size() && labels_.size() > 1;
         ++j) {
      add(fmt::format("with {}'s winner", j + 1),
          [&](const db::ComparedColumn& c, std::size_t) { return slowdown_text(c.of_winners[j]); });
    }
    if (labels_.size() > 1)
      notes_.emplace_back(
          "A ratio is of times, so 2.00× is half the speed: of the fastest column, or in a row "
          "\"with …\" of the column's own winner.");
    if (comparison_.common) {
      add("with one set for all",
          [](const db::ComparedColumn& c, std::size_t) { return slowdown_text(c.of_common); });
      notes_.push_back("The best single set for all: " + to_text(*comparison_.common));
    }
    add("matters most", [](const db::ComparedColumn& c, std::size_t) { return effects_text(c); });
  }

  void add_race(const app::WinnerRace& race) {
    add("measured here", [&](const db::ComparedColumn&, std::size_t i) {
      const auto& winner = race.timings[i];
      return winner.time_ms
                 ? fmt::format("{}, {}", format_ms(*winner.time_ms), slowdown_text(winner.ratio))
                 : "fails";
    });
    notes_.push_back(fmt::format("Here is {}; the default parameters {}.", race.device.name,
                                 race.current.time_ms
                                     ? fmt::format("take {}, {}", format_ms(*race.current.time_ms),
                                                   slowdown_text(race.current.ratio))
                                     : "fail"));
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      if (!race.timings[i].time_ms)
        notes_.push_back(fmt::format("{}'s winner fails here: {}", i + 1, race.timings[i].failure));
    }
  }

  void add_warnings() {
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      for (const auto& fault :
           app::warnings(problem_, comparison_.columns[i].winner.standing.configuration)) {
        notes_.push_back(fmt::format("Warning about {}'s winner: {}.", i + 1, fault));
      }
    }
  }

  const db::Comparison& comparison_;
  const Problem& problem_;
  std::vector<std::string> labels_;
  Table table_;
  std::vector<std::string> notes_;
};

// Adds a trait to the labels that it helps to tell apart.
void refine(std::vector<std::string>& labels, const std::vector<std::string>& traits) {
  std::map<std::string, std::set<std::string>> kinds;
  for (std::size_t i = 0; i < labels.size(); ++i) kinds[labels[i]].insert(traits[i]);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (kinds[labels[i]].size() > 1 && !traits[i].empty()) labels[i] += ", " + traits[i];
  }
}

}  // namespace

std::vector<std::string> column_labels(const db::Comparison& comparison) {
  constexpr std::size_t short_id = 8;
  using Winner = db::Winner;
  const auto of_each = [&](const auto& trait) {
    std::vector<std::string> traits;
    for (const auto& column : comparison.columns) traits.push_back(trait(column.winner));
    return traits;
  };
  auto labels = of_each([](const Winner& w) { return w.subject.device.model_name(); });
  refine(labels, of_each([](const Winner& w) { return w.subject.device.architecture(); }));
  refine(labels, of_each([](const Winner& w) { return w.source ? "imported" : ""; }));
  refine(labels, of_each([](const Winner& w) { return w.subject.device.host; }));
  refine(labels, of_each([](const Winner& w) { return "driver " + w.subject.device.driver; }));
  refine(labels, of_each([](const Winner& w) {
           return std::filesystem::path(w.subject.software.path).filename().string();
         }));
  refine(labels, of_each([](const Winner& w) {
           return "library " + w.subject.software.id.substr(0, short_id);
         }));
  refine(labels, of_each([](const Winner& w) { return w.subject.software.build_options; }));
  refine(labels, of_each([](const Winner& w) { return "run " + w.run_id.substr(0, short_id); }));
  return labels;
}

std::vector<std::optional<double>> time_ratios(const db::Comparison& comparison) {
  const auto& columns = comparison.columns;
  std::vector<std::optional<double>> ratios(columns.size());
  if (columns.size() < 2 || app::is_sweep(comparison.problem)) return ratios;
  const auto time_ms = [](const db::ComparedColumn& column) {
    return column.winner.standing.time_ms;
  };
  const double least_ms = time_ms(*std::ranges::min_element(columns, {}, time_ms));
  std::ranges::transform(columns, ratios.begin(), [&](const db::ComparedColumn& column) {
    return time_ms(column) / least_ms;
  });
  return ratios;
}

std::map<std::string, bool> parameter_differences(const db::Comparison& comparison) {
  const auto& first = comparison.columns.front().winner.standing.configuration;
  std::map<std::string, bool> differences;
  for (const auto& column : comparison.columns) {
    const auto& set = column.winner.standing.configuration;
    for (const auto& [name, value] : set)
      differences[name] |= !first.contains(name) || first.at(name) != value;
    for (const auto& [name, value] : first) differences[name] |= !set.contains(name);
  }
  return differences;
}

void print_comparisons(const std::vector<app::ComparedProblem>& problems, bool as_markdown) {
  for (const auto& problem : problems) {
    if (&problem != &problems.front()) fmt::print("\n");
    Section(problem).print(as_markdown);
  }
}

}  // namespace tuner::cli
