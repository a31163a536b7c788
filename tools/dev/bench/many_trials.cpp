// What a very long search costs the parent process. The real search, strategy, space and database
// run against a stand-in for 16 workers that answers at once with made-up times, since as many real
// trials take hours on a CPU. The database is left for `tuner` to resume from; it is scratch.
//
//   many-trials TUNER DATABASE TRIALS
#include <fmt/core.h>
#include <sys/resource.h>

#include <cmath>
#include <deque>

#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/session.hpp"
#include "tuner/job/search.hpp"

namespace {

using namespace tuner;

constexpr std::size_t workers = 16;

// Rugged, with a basin where all values are near 8, and slower than any real baseline.
Trial made_up_trial(const Configuration& configuration) {
  double ms = 1000;
  for (const auto& [name, value] : configuration) {
    const double size = std::log2(1.0 + static_cast<double>(std::get<std::int64_t>(value)));
    ms *= 1 + 0.05 * std::abs(size - 3) + 0.02 * std::sin(ms);
  }
  return {.configuration = configuration,
          .build_s = 1,
          .measurements = {{.samples = std::vector(10, Sample{ms, ms})}}};
}

class InstantRunner final : public Runner {
 public:
  [[nodiscard]] double now() const override { return 0; }
  [[nodiscard]] int capacity() const override { return workers; }
  [[nodiscard]] bool has_room() const override { return in_flight_.size() < workers; }
  [[nodiscard]] bool has_built(const Request& /*request*/) const override { return false; }
  void cancel() override { in_flight_.clear(); }

  Ticket submit(Request request, std::function<void()> before_launch) override {
    if (before_launch) before_launch();
    in_flight_.push_back({++tickets_, made_up_trial(request.configuration)});
    idle_waits_ = 0;
    return tickets_;
  }

  // Stays full as long as candidates come.
  std::optional<Completion> wait() override {
    constexpr int patience = 500;
    if (in_flight_.empty() || (has_room() && ++idle_waits_ < patience)) return std::nullopt;
    auto oldest = std::move(in_flight_.front());
    in_flight_.pop_front();
    return oldest;
  }

 private:
  std::deque<Completion> in_flight_;
  Ticket tickets_ = 0;
  int idle_waits_ = 0;
};

}  // namespace

int main(int count, char** words) try {
  if (count != 4) throw std::runtime_error("usage: many-trials TUNER DATABASE TRIALS");
  const app::Context context{words[1]};
  const auto device = list_devices(context.worker_command()).devices.at(0);
  const Problem problem{"xgemm", Precision::f32,
                        kernels::find_kernel("xgemm").info().default_arguments};
  Observer silent;
  const app::Session session(context, {device, problem, 1});

  const auto space = kernels::load_space(problem, "wide", &device, {});
  db::Database database(words[2], db::Access::write);
  db::RunRecord record(database, {"benchmark", session.subject()});
  InstantRunner runner;
  const double began_s = uptime_s();
  Job job{.problem = problem,
          .baseline = session.installation().current,
          .evaluations = std::stoi(words[3])};
  job.parts = {whole_part(job, *space, [](const Space& of, const std::vector<Point>& /*starts*/) {
    return strategies().front().make({of});
  })};
  Search search({runner, record, silent}, job, made_up_trial(job.baseline));
  search.run({.deadline_s = [] { return HUGE_VAL; }});

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{{\"trials\": {}, \"peak_mb\": {}, \"seconds\": {:.1f}}}\n", search.tally().evaluated,
             usage.ru_maxrss * 1024 / 1'000'000, uptime_s() - began_s);
} catch (const std::exception& error) {
  fmt::print(stderr, "many-trials: {}\n", error.what());
  return 1;
}
