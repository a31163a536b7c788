#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <set>

#include "kernels/catalogue.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/selection.hpp"
#include "tools/cli/print/compare_view.hpp"
#include "tools/cli/print/progress.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

using Winners = std::vector<db::Winner>;

constexpr std::size_t shortest_id = 8;

bool is_start_of(const std::string& word, const std::string& id) {
  return word.size() >= shortest_id && id.starts_with(word);
}

// By its driver, its library or its host.
bool has_trait(const db::Winner& winner, const std::string& word) {
  const auto& [device, software, problem] = winner.subject;
  return device.driver.find(word) != std::string::npos ||
         software.path.find(word) != std::string::npos || is_start_of(word, software.id) ||
         device.host == word;
}

Winners those_that(const Winners& winners, const auto& test) {
  Winners chosen;
  std::ranges::copy_if(winners, std::back_inserter(chosen), test);
  return chosen;
}

class Compare final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"compare", "Set the winners of devices, drivers, libraries or runs side by side",
            "tuner compare H200 0 --kernel xgemm --measure"};
  }

  void declare(Flags& flags) override {
    flags.operands(
        "DEVICE", words_,
        "A number or a part of a name; or a driver, a library or a run's id (default: all)");
    problem_.declare_as_filter(flags);
    flags.toggle("--runs", by_run_, "Give each run a column, and not only the latest");
    flags.toggle("--measure", measure_,
                 "Also time all these winners on a device of this machine (--device)");
    flags.option("--format", "FORMAT", format_, "text (default), markdown, csv or json");
    device_.declare(flags);
    device_.declare_library(flags);
    common_.declare(flags);
  }

  int run() override {
    auto format = common_.json ? "json" : lower_case(format_.value_or("text"));
    if (format == "md") format = "markdown";
    if (format != "text" && format != "markdown" && format != "csv" && format != "json") {
      throw InputError(
          fmt::format("unknown format '{}'; choose from text, markdown, csv, json", format));
    }
    if (device_.device && !measure_) words_.push_back(*device_.device);
    db::Database database(common_.database_path(), measure_ ? db::Access::write : db::Access::read);
    auto groups = by_problem(chosen_winners(database));
    const auto races = measure_ ? measure(groups, database)
                                : std::vector<std::optional<WinnerRace>>(groups.size());

    explain_gaps(groups, database);
    auto problems = compare_all(std::move(groups), database);
    for (std::size_t i = 0; i < problems.size(); ++i) problems[i].measured = races[i];
    if (format == "json") {
      print_comparisons_json(problems);
    } else if (format == "csv") {
      print_comparisons_csv(problems);
    } else {
      print_comparisons(problems, format == "markdown");
    }
    return 0;
  }

 private:
  // Many problems are shared with a second thread, which needs a connection of its own.
  [[nodiscard]] std::vector<ComparedProblem> compare_all(std::vector<Winners> groups,
                                                         const db::Database& database) const {
    constexpr std::size_t many = 8;
    std::vector<ComparedProblem> problems(groups.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&](const db::Database& connection) {
      connection.snapshot([&] {
        for (auto i = next++; i < groups.size(); i = next++) {
          const auto is_sound = [problem =
                                     groups[i].front().subject.problem](const Configuration& set) {
            return warnings(problem, set).empty();
          };
          problems[i].comparison =
              db::compare(connection, std::move(groups[i]), {by_run_, is_sound});
        }
      });
    };
    std::future<void> help;
    if (groups.size() >= many)
      help = std::async(std::launch::async, [&] { work({database.path(), db::Access::read}); });
    work(database);
    if (help.valid()) help.get();
    return problems;
  }

  // In the order of the words.
  Winners chosen_winners(const db::Database& database) {
    auto all = by_run_ ? db::run_winners(database) : db::winners(database);
    Winners chosen;
    std::set<std::string> runs;
    for (const auto& word : words_) {
      for (auto& winner : meant_by(word, all, database)) {
        if (runs.insert(winner.run_id).second) chosen.push_back(std::move(winner));
      }
    }
    if (words_.empty()) {
      chosen = std::move(all);
      std::ranges::stable_sort(chosen, {}, [](const db::Winner& winner) -> const std::string& {
        return winner.subject.device.name;
      });
    }
    narrow(chosen, problem_, {});
    return chosen;
  }

  Winners meant_by(const std::string& word, const Winners& all, const db::Database& database) {
    if (names_a_present_device(word)) {
      const auto device = DeviceFlags{.device = word, .platform = device_.platform}.resolve();
      return those_that(all, [&](const db::Winner& winner) { return belongs_to(winner, device); });
    }
    auto found = those_that(all, [&](const db::Winner& winner) {
      return is_named(winner.subject.device, word) || winner.subject.device.hardware_id() == word;
    });
    if (found.empty())
      found = those_that(all, [&](const db::Winner& winner) { return has_trait(winner, word); });
    if (found.empty()) {
      found = those_that(db::run_winners(database), [&](const db::Winner& winner) {
        return is_start_of(word, winner.run_id);
      });
      by_run_ = true;
    }
    if (!found.empty()) return found;
    std::set<std::string> names;
    for (const auto& winner : all) names.insert(full_name(winner.subject.device));
    throw InputError(fmt::format(
        "no winner is stored for a device, driver, library or run '{}'{}", word,
        names.empty() ? "" : "; there are some for " + join({names.begin(), names.end()})));
  }

  // Only equal problems meet. Those with something to compare come first.
  static std::vector<Winners> by_problem(Winners winners) {
    std::map<std::tuple<std::string, Precision, Shape>, Winners> groups;
    for (auto& winner : winners) {
      const auto& problem = winner.subject.problem;
      groups[{problem.kernel, problem.precision, problem.arguments}].push_back(std::move(winner));
    }
    std::vector<Winners> ordered;
    for (auto& [problem, group] : groups) ordered.push_back(std::move(group));
    std::ranges::stable_partition(ordered, [](const Winners& group) { return group.size() > 1; });
    return ordered;
  }

  std::vector<std::optional<WinnerRace>> measure(const std::vector<Winners>& groups,
                                                 db::Database& database) const {
    const auto device = device_.resolve();
    ProgressDisplay display(true);
    std::vector<std::optional<WinnerRace>> races(groups.size());
    std::map<std::size_t, Problem> fit;
    std::vector<Problem> problems;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const auto& problem = groups[i].front().subject.problem;
      try {
        std::optional<Problem> runnable;
        for (const auto& winner : groups[i]) {
          if (!runnable) runnable = runnable_problem(winner.subject);
        }
        if (!runnable || is_sweep(problem))
          throw InputError("it is no kernel that can be timed here");
        kernels::require_fit(kernels::kernel_for(*runnable), *runnable, device);
        problems.push_back(fit[i] = with_companions(*runnable, device, database));
      } catch (const InputError& error) {
        display.note(fmt::format("Not measured: {}: {}", to_text(problem), error.what()));
      }
    }
    if (problems.empty()) return races;
    Session session({.device = device,
                     .problem = problems.front(),
                     .command = device_.worker_command(),
                     .all_problems = problems},
                    display);
    for (const auto& [i, problem] : fit) {
      display.turn_to(problem);
      display.stage("timing the winners");
      session.turn_to(problem);
      std::vector<Configuration> winners;
      for (const auto& winner : groups[i]) winners.push_back(winner.standing.configuration);
      races[i] = race_winners(session, database, winners);
    }
    return races;
  }

  static void explain_gaps(const std::vector<Winners>& groups, const db::Database& database) {
    if (groups.empty()) {
      fmt::print(stderr, "{} holds no such winner; 'tuner tune' and 'tuner import' store some.\n",
                 database.path().string());
    } else if (groups.front().size() < 2) {
      fmt::print(stderr,
                 "No problem has two winners, so there are no ratios: kernel, precision and size "
                 "must all be equal.\n");
    }
  }

  std::vector<std::string> words_;
  ProblemFlags problem_;
  bool by_run_ = false;
  bool measure_ = false;
  Text format_;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace tuner::cli
