#include <fmt/core.h>

#include <algorithm>

#include "tools/app/verify.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/progress.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

void print_timing(const app::Retiming& now) {
  const auto& stored = now.stored;
  if (!now.time_ms)
    return fmt::print("  not timed: {}\n", printable(now.failure.value_or(Trial()).cause));
  const auto row = [](const std::string& name, std::optional<double> ms,
                      std::optional<double> baseline_ms) {
    return std::vector<std::string>{
        name, ms ? format_ms(*ms) : "", baseline_ms ? format_ms(*baseline_ms) : "",
        ms && baseline_ms ? fmt::format("{:.2f}×", *baseline_ms / *ms) : ""};
  };
  const auto change = [](std::optional<double> before_ms, std::optional<double> ms) {
    return before_ms && ms ? fmt::format("{:+.0f}%", 100 * (*ms / *before_ms - 1)) : "";
  };
  Table table{
      {stored.shapes.size() > 1 ? counted(std::ssize(stored.shapes), "shape") : "", "winner",
       "defaults", "speed-up"},
      row("stored", stored.time_ms, stored.baseline_ms),
      row("now", now.time_ms, now.baseline_ms),
      {"change", change(stored.time_ms, now.time_ms), change(stored.baseline_ms, now.baseline_ms)}};
  if (!stored.driver.empty()) table[1].push_back("driver " + stored.driver);
  print_table(table, "  ");
  constexpr double noise = 1.05;
  if (now.baseline_ms && *now.time_ms > noise * *now.baseline_ms)
    fmt::print("  The defaults are now faster; tune again.\n");
}

Json timing_json(const std::optional<app::Retiming>& now) {
  if (!now) return nullptr;
  return {{"time_ms", or_null(now->time_ms)},
          {"baseline_ms", or_null(now->baseline_ms)},
          {"stored_time_ms", or_null(now->stored.time_ms)},
          {"stored_baseline_ms", or_null(now->stored.baseline_ms)},
          {"stored_driver", now->stored.driver}};
}

void print_verification(const app::Verification& each) {
  const auto& verdict = each.verdict;
  erase_progress_line();
  fmt::print("{} on {}\n  {}\n  {}{}\n", to_text(each.problem), each.device.name,
             to_text(verdict.configuration), to_text(verdict.status),
             is_failure(verdict.status) ? ": " + verdict.cause : "");
  if (each.timing && !is_failure(verdict.status)) print_timing(*each.timing);
}

class Verify final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"verify", "Check stored or given parameters again",
            R"(tuner verify --kernel xgemm --set "MWG=64 NWG=64")"};
  }

  void declare(Flags& flags) override {
    problem_.declare_as_filter(flags);
    flags.option("--set", "\"A=1 B=2\"", set_,
                 "Check these instead of the stored winner; the others keep their current values");
    flags.toggle("--all", all_,
                 "Check and time every winner and workload stored for this machine's devices");
    device_.declare(flags);
    common_.declare_library(flags);
    common_.declare(flags);
  }

  int run() override {
    app::VerifyRequest request{problem_.choice(), device_, std::nullopt, all_};
    if (set_) request.set = parse_assignments(*set_);
    const auto all =
        app::verify(common_.job_context(), request, [&](const app::Verification& each) {
          if (!common_.json) print_verification(each);
        });
    auto list = Json::array();
    for (const auto& [device, problem, verdict, warnings, timing] : all) {
      list.push_back({{"device", device.name},
                      {"kernel", problem.kernel},
                      {"precision", number(problem.precision)},
                      {"problem", problem.arguments},
                      {"parameters", verdict.configuration},
                      {"verified", !is_failure(verdict.status)},
                      {"status", to_text(verdict.status)},
                      {"cause", verdict.cause},
                      {"warnings", warnings},
                      {"timing", timing_json(timing)}});
    }
    if (common_.json) fmt::print("{}\n", dump(list, 2));
    const auto has_failed = [](const app::Verification& each) {
      return is_failure(each.verdict.status);
    };
    return std::ranges::any_of(all, has_failed) ? job_failed : 0;
  }

 private:
  ProblemFlags problem_;
  Text set_;
  bool all_ = false;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> verify_command() { return std::make_unique<Verify>(); }

}  // namespace tuner::cli
