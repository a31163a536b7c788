// A user's kernel as a suite of one case.
#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/session.hpp"
#include "tools/app/suites/bench.hpp"

namespace tuner::app::bench {
namespace {

class KernelBench final : public Bench {
 public:
  KernelBench(const BenchOptions& options, const db::Database& database)
      : options_(options),
        problem_(kernels::spec::open_t1(options.suite)),
        session_(options.context,
                 {options.device.resolve(options.context, kernels::language_of(problem_)), problem_,
                  1}) {
    add("default", session_.installation().current);
    auto winners = db::winners(database, problem_.kernel);
    // After an edit, the last winner is what the user's build still has.
    std::ranges::stable_partition(winners, [&](const db::Winner& winner) {
      return winner.subject.problem.arguments == problem_.arguments;
    });
    const auto space = problem_.user_kernel->space(&subject().device);
    for (const auto& winner : winners) {
      const auto& set = winner.standing.configuration;
      if (!belongs_to(winner, subject().device) ||
          (!winner.standing.is_baseline && !space->find(set)))
        continue;
      add("tuned", space->find(set) ? set : sets_.at("default"));
      break;
    }
  }

  [[nodiscard]] const db::Subject& subject() const override { return session_.subject(); }
  [[nodiscard]] const std::vector<Column>& columns() const override { return columns_; }

  std::optional<Cell> measure(const Case& /*item*/, const Column& column) override {
    auto request = options_.request();
    request.problem = problem_;
    request.configuration = sets_.at(column.key);
    request.plan.warm_up_ms = warm_up_ms;
    return Cell{run_all(session_.pool(), {request}).front()};
  }

 private:
  static constexpr double warm_up_ms = 20;

  void add(const std::string& key, const Configuration& set) {
    sets_[key] = set;
    columns_.push_back({key, key, to_text(set)});
  }

  const BenchOptions& options_;
  Problem problem_;
  Session session_;
  std::vector<Column> columns_;
  std::map<std::string, Configuration> sets_;
};

}  // namespace

std::unique_ptr<Bench> kernel_bench(const BenchOptions& options, const db::Database& database) {
  return std::make_unique<KernelBench>(options, database);
}

}  // namespace tuner::app::bench
