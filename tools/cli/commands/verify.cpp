#include <fmt/core.h>

#include <algorithm>

#include "tools/app/verify.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/progress.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

void print_verification(const app::Verification& each) {
  const auto& verdict = each.verdict;
  erase_progress_line();
  fmt::print("{} on {}\n  {}\n  {}{}\n", to_text(each.problem), each.device.name,
             to_text(verdict.configuration), to_text(verdict.status),
             is_failure(verdict.status) ? ": " + verdict.cause : "");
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
                 "Check every winner and workload stored for this machine's devices");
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
    for (const auto& [device, problem, verdict, warnings] : all) {
      list.push_back({{"device", device.name},
                      {"kernel", problem.kernel},
                      {"precision", number(problem.precision)},
                      {"problem", problem.arguments},
                      {"parameters", verdict.configuration},
                      {"verified", !is_failure(verdict.status)},
                      {"status", to_text(verdict.status)},
                      {"cause", verdict.cause},
                      {"warnings", warnings}});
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
