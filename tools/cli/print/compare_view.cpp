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

// In Markdown, a table with more is turned, so that each device has a line.
constexpr std::size_t most_columns = 6;

constexpr std::size_t page_width = 100;
constexpr std::size_t longest_heading = 28;  // a longer one stands below the table
constexpr std::size_t longest_label = 40;    // in a turned table, whose notes have the longer ones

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
    add("", [&](const db::ComparedColumn&, std::size_t i) {
      return fmt::format("{}: {}", i + 1, labels_[i]);
    });
    add_speeds();
    add_spread();
    add_parameters();
    if (!app::is_sweep(problem_)) add_losses();
    if (compared.measured) add_race(*compared.measured);
    add_warnings();
  }

  void print_markdown() const {
    fmt::print("## {}\n\n", markdown_text(to_text(problem_)));
    print_markdown_table(labels_.size() > most_columns ? transposed(table_) : table_);
    if (!notes_.empty()) fmt::print("\n");
    for (const auto& note : notes_) fmt::print("- {}\n", markdown_text(note));
  }

  // What is too wide gets numbers for headings. If that is not enough, it is turned.
  void print_text() const {
    print_wrapped(to_text(problem_), "", page_width);
    auto table = table_;
    const auto headings = table.front();
    const auto fits = [&] { return width_of(table) + 2 <= page_width; };
    std::vector<std::string> legend;
    const auto is_long = [](const std::string& label) { return label.size() > longest_heading; };
    if (!fits() || (labels_.size() > 1 && std::ranges::any_of(labels_, is_long))) {
      for (std::size_t i = 1; i < headings.size(); ++i) table.front()[i] = std::to_string(i);
      legend.assign(headings.begin() + 1, headings.end());
    }
    if (fits()) {
      print_table(table, "  ");
    } else {
      std::erase_if(legend, [](const std::string& label) {
        return shortened(label, longest_label) == label;
      });
      print_turned();
    }
    for (const auto& lines : {legend, notes_}) {
      for (const auto& line : lines) print_wrapped(line, "  ", page_width);
    }
  }

 private:
  // A line for each device, in as many blocks as it takes. A value that all share is said once.
  void print_turned() const {
    Table block{table_.front()};
    for (auto& label : block.front()) label = shortened(label, longest_label);
    std::vector<std::string> shared;
    for (const auto& row : std::span(table_).subspan(1)) {
      if (row.size() > 2 &&
          std::adjacent_find(row.begin() + 1, row.end(), std::not_equal_to()) == row.end()) {
        shared.push_back(row[0] + ": " + row[1]);
        continue;
      }
      block.push_back(row);
      for (auto& cell : block.back()) cell = shortened(cell, page_width - longest_label - 4);
      if (width_of(transposed(block)) + 2 <= page_width) continue;
      print_table(transposed({block.begin(), block.end() - 1}), "  ");
      fmt::print("\n");
      block.erase(block.begin() + 1, block.end() - 1);
    }
    print_table(transposed(block), "  ");
    if (!shared.empty()) print_wrapped("All have " + join(shared, "; ") + ".", "  ", page_width);
  }

  // A row of empty cells is left out.
  void add(const std::string& name, const auto& cell) {
    std::vector<std::string> row{name};
    for (std::size_t i = 0; i < labels_.size(); ++i) row.push_back(cell(comparison_.columns[i], i));
    if (std::any_of(row.begin() + 1, row.end(), [](const auto& text) { return !text.empty(); }))
      table_.push_back(std::move(row));
  }

  void add_speeds() {
    const auto ratios = time_ratios(comparison_);
    add("time", [](const db::ComparedColumn& c, std::size_t) {
      if (!c.winner.is_timed()) return std::string("no time");
      return app::has_time(c.winner) ? format_ms(c.winner.standing.time_ms) : "";
    });
    add(app::rates(comparison_.columns.front().winner).unit(),
        [&](const db::ComparedColumn& c, std::size_t) { return app::rates(c.winner).figure(); });
    add("share of limit", [&](const db::ComparedColumn& c, std::size_t) {
      const auto limit = app::share_of_limit(c.winner);
      return limit ? fmt::format("{:.0f}%", 100 * limit->share) : "";
    });
    add("time ratio", [&](const db::ComparedColumn&, std::size_t i) {
      return ratios[i] ? slowdown_text(ratios[i]) : "";
    });
    add("verified", [](const db::ComparedColumn& c, std::size_t) {
      return c.winner.is_timed() ? app::verification_text(c.winner) : "";
    });
    const auto timed = std::ranges::count_if(comparison_.columns, &db::Winner::is_timed,
                                             &db::ComparedColumn::winner);
    if (timed < std::ssize(labels_))
      notes_.emplace_back(
          "Those with no time are from CLBlast's source, which lists only the parameters. "
          "--measure times them on a device here.");

    std::vector<std::string> on_host;
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      if (comparison_.columns[i].winner.standing.clock == Clock::host)
        on_host.push_back(std::to_string(i + 1));
    }
    if (ratios.front() && !on_host.empty() && std::ssize(on_host) < timed) {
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
      add(fmt::format("with {}'s winner", j + 1), [&](const db::ComparedColumn& c, std::size_t) {
        return c.winner.is_timed() ? slowdown_text(c.of_winners[j]) : "";
      });
    }
    if (labels_.size() > 1 && comparison_.columns.front().winner.is_timed())
      notes_.emplace_back(
          "A ratio is of times, so 2.00× is half the speed: of the fastest column, or in a row "
          "\"with …\" of the column's own winner.");
    if (comparison_.common) {
      add("with one set for all", [](const db::ComparedColumn& c, std::size_t) {
        return c.winner.is_timed() ? slowdown_text(c.of_common) : "";
      });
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
    std::map<std::string, std::vector<std::string>> numbers;  // by fault
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      for (const auto& fault :
           app::warnings(problem_, comparison_.columns[i].winner.standing.configuration))
        numbers[fault].push_back(std::to_string(i + 1));
    }
    for (const auto& [fault, columns] : numbers)
      notes_.push_back(fmt::format("Warning about {}'s winner: {}.", join(columns), fault));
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
  auto labels = of_each([](const Winner& w) {
    const auto& device = w.subject.device;
    return device.label.empty() ? device.model_name() : device.label;
  });
  refine(labels, of_each([](const Winner& w) { return w.subject.device.architecture(); }));
  refine(labels, of_each([](const Winner& w) {
           return !w.is_timed() ? "CLBlast's source" : w.source ? "imported" : "";
         }));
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
  const auto timed = std::span(
      columns.begin(),
      std::ranges::find_if_not(columns, &db::Winner::is_timed, &db::ComparedColumn::winner));
  if (timed.size() < 2 || app::is_sweep(comparison.problem)) return ratios;
  const auto time_ms = [](const db::ComparedColumn& column) {
    return column.winner.standing.time_ms;
  };
  const double least_ms = time_ms(*std::ranges::min_element(timed, {}, time_ms));
  std::ranges::transform(timed, ratios.begin(), [&](const db::ComparedColumn& column) {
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
    as_markdown ? Section(problem).print_markdown() : Section(problem).print_text();
  }
}

}  // namespace tuner::cli
