#include "tools/app/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <set>

#include "db/warm_start.hpp"
#include "kernels/catalogue.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/selection.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"
#include "tuner/measure/objective.hpp"

namespace tuner::app {
namespace {

using Winners = std::vector<db::Winner>;

constexpr std::size_t shortest_id = 8;
constexpr std::size_t most_relatives = 4;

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

class Comparer {
 public:
  Comparer(const Context& context, CompareRequest request)
      : context_(context), request_(std::move(request)) {}

  std::vector<ComparedProblem> run() && {
    if (request_.device.device && !request_.measures)
      request_.columns.push_back(*request_.device.device);
    db::Database database(context_.database,
                          request_.measures ? db::Access::write : db::Access::read);
    auto groups = by_problem(chosen_winners(database));
    const auto races = request_.measures ? measure(groups, database)
                                         : std::vector<std::optional<WinnerRace>>(groups.size());

    explain_gaps(groups, database);
    auto problems = compare_all(std::move(groups), database);
    for (std::size_t i = 0; i < problems.size(); ++i) problems[i].measured = races[i];
    return problems;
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
              db::compare(connection, std::move(groups[i]), {request_.by_run, is_sound});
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
    auto all =
        request_.by_run ? db::run_winners(database) : db::winners(database, "", db::any_criterion);
    if (!request_.by_run) untimed_ = db::untimed_sets(database);
    Winners chosen;
    std::set<std::string> runs;
    all.insert(all.end(), untimed_.begin(), untimed_.end());
    for (const auto& word : request_.columns) {
      for (auto& winner : meant_by(word, all, database)) {
        if (runs.insert(winner.run_id).second) chosen.push_back(std::move(winner));
      }
    }
    if (request_.columns.empty()) {
      chosen = std::move(all);
      std::ranges::stable_sort(chosen, {}, [](const db::Winner& winner) -> const std::string& {
        return winner.subject.device.name;
      });
    }
    chosen = select(std::move(chosen), {request_.problem});
    if (request_.columns.empty() && std::ranges::any_of(chosen, &db::Winner::is_timed))
      std::erase_if(chosen, std::not_fn(&db::Winner::is_timed));
    return chosen;
  }

  Winners meant_by(const std::string& word, const Winners& all, const db::Database& database) {
    if (names_a_present_device(word)) {
      const auto device = DeviceChoice{word, request_.device.platform}.resolve(context_);
      auto found =
          those_that(all, [&](const db::Winner& winner) { return belongs_to(winner, device); });
      return select(found, {request_.problem}).empty() ? relatives_in_all_kernels(device) : found;
    }
    auto found = those_that(all, [&](const db::Winner& winner) {
      return has_label_or_id(winner.subject.device, word);
    });
    if (found.empty())
      found = those_that(
          all, [&](const db::Winner& winner) { return is_named(winner.subject.device, word); });
    if (found.empty())
      found = those_that(all, [&](const db::Winner& winner) { return has_trait(winner, word); });
    if (found.empty()) {
      found = those_that(db::run_winners(database), [&](const db::Winner& winner) {
        return is_start_of(word, winner.run_id);
      });
      request_.by_run = true;
    }
    if (!found.empty()) return found;
    std::set<std::string> names;
    for (const auto& winner : all) names.insert(full_name(winner.subject.device));
    throw InputError(fmt::format("no winner is stored for a device, driver, library or run '{}'{}",
                                 word,
                                 names.empty() ? "" : "; there are some for " + first_few(names)));
  }

  // The nearest devices that CLBlast's source has for this kernel and precision.
  [[nodiscard]] Winners relatives(const db::Subject& subject) const {
    Winners found;
    for (const auto* listed : db::nearest_first(untimed_, subject)) {
      if (found.size() < most_relatives &&
          listed->subject.problem.precision == subject.problem.precision)
        found.push_back(*listed);
    }
    return found;
  }

  [[nodiscard]] Winners relatives_in_all_kernels(const Device& device) const {
    std::set<std::pair<std::string, Precision>> problems;
    Winners found;
    for (const auto& listed : untimed_) {
      const auto& problem = listed.subject.problem;
      if (problems.emplace(problem.kernel, problem.precision).second)
        std::ranges::move(relatives({device, {}, problem}), std::back_inserter(found));
    }
    return found;
  }

  // Only equal problems meet, and a set without a time joins its kernel's at every size. Those with
  // something to compare come first.
  [[nodiscard]] std::vector<Winners> by_problem(Winners winners) const {
    std::map<std::tuple<std::string, Precision, Shape>, Winners> groups;
    std::ranges::stable_partition(winners, &db::Winner::is_timed);
    for (auto& winner : winners) {
      const auto& problem = winner.subject.problem;
      const std::tuple key(problem.kernel, problem.precision, problem.arguments);
      const auto is_kin = [&](auto group) {
        return group != groups.end() && std::get<0>(group->first) == problem.kernel &&
               std::get<1>(group->first) == problem.precision;
      };
      auto group = groups.lower_bound(key);
      if (winner.is_timed() || !is_kin(group)) {
        groups[key].push_back(std::move(winner));
        continue;
      }
      for (; is_kin(group); ++group) group->second.push_back(winner);
    }
    std::vector<Winners> ordered;
    for (auto& [problem, group] : groups) {
      if (request_.columns.size() < 2 && !request_.by_run) add_relatives(group);
      ordered.push_back(std::move(group));
    }
    std::ranges::stable_partition(ordered, [](const Winners& group) { return group.size() > 1; });
    return ordered;
  }

  // Fills a small group up with the relatives of its first local device, or else of its first
  // device.
  void add_relatives(Winners& group) const {
    const auto own =
        std::ranges::find_if(group, [](const db::Winner& winner) { return !winner.source; });
    for (auto& relative : relatives((own != group.end() ? *own : group.front()).subject)) {
      if (group.size() <= most_relatives &&
          std::ranges::count(group, relative.run_id, &db::Winner::run_id) == 0)
        group.push_back(std::move(relative));
    }
  }

  std::vector<std::optional<WinnerRace>> measure(const std::vector<Winners>& groups,
                                                 db::Database& database) const {
    const auto first = groups.empty() ? std::nullopt : runnable_problem(groups[0][0].subject);
    const auto device =
        request_.device.resolve(context_, first ? kernels::language_of(*first) : Language::opencl);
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
        if (const auto* kernel = kernels::known_kernel(problem.kernel);
            kernel != nullptr && !groups[i].front().is_timed())
          runnable = Problem{kernel->name(), problem.precision, kernel->arguments({})};
        if (!runnable || is_sweep(problem))
          throw InputError("it is no kernel that can be timed here");
        if (!Objective(problem).is_time())
          throw InputError("its winners are not those with the least time");
        kernels::require_fit(kernels::kernel_for(*runnable), *runnable, device);
        problems.push_back(fit[i] = with_companions(*runnable, device, database));
      } catch (const InputError& error) {
        log::info("Not measured: {}: {}", to_text(problem), error.what());
      }
    }
    if (problems.empty()) return races;
    Session session(context_,
                    {.device = device, .problem = problems.front(), .all_problems = problems});
    for (const auto& [i, problem] : fit) {
      context_.observer->turn_to(problem);
      context_.observer->stage("timing the winners");
      session.turn_to(problem);
      std::vector<Configuration> winners;
      for (const auto& winner : groups[i]) winners.push_back(winner.standing.configuration);
      races[i] = race_winners(session, database, winners);
    }
    return races;
  }

  static void explain_gaps(const std::vector<Winners>& groups, const db::Database& database) {
    if (groups.empty()) {
      log::info("{} holds no such winner; 'tuner tune' and 'tuner import' store some.",
                database.path().string());
    } else if (groups.front().size() < 2) {
      log::info(
          "No problem has two winners, so there are no ratios: kernel, precision and size "
          "must all be equal.");
    }
  }

  const Context& context_;
  CompareRequest request_;
  Winners untimed_;
};

}  // namespace

std::vector<ComparedProblem> compare(const Context& context, CompareRequest request) {
  return Comparer(context, std::move(request)).run();
}

}  // namespace tuner::app
