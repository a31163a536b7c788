#include <fmt/core.h>

#include <algorithm>

#include "db/formats/clblast.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/checks.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/export/safe_sets.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/session.hpp"
#include "tools/app/workload/workload_groups.hpp"
#include "tools/cli/print/progress.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

struct Claim {
  Device device;
  Problem problem;
  Configuration parameters;  // the library's current ones complete them
  std::optional<kernels::calls::Claim> of_workload;
  std::string imported_run;  // empty for a local result, and for --set

  bool operator==(const Claim& other) const {
    const auto has_same_calls = [&] {
      return of_workload->shapes == other.of_workload->shapes &&
             of_workload->serves == other.of_workload->serves;
    };
    return device.index == other.device.index && to_text(problem) == to_text(other.problem) &&
           parameters == other.parameters &&
           (!of_workload || !other.of_workload || has_same_calls());
  }
};

// An imported run that cannot be checked here must not keep the others from their checks.
void unless_foreign_fault(const std::string& imported_run, const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    if (imported_run.empty()) throw;
    fmt::print(stderr, "{}\n",
               printable(fmt::format("Note: the imported run {} is passed over: {}.", imported_run,
                                     error.what())));
  }
}

// Otherwise its check would fail a set that a local workload may have too.
void require_room(const db::StoredTable& stored, const Device& device) {
  const auto precision = stored.subject.problem.precision;
  if (const auto missing = device.missing_extension(precision); !missing.empty())
    throw InputError(fmt::format("{} lacks {}", device.name, missing));
  for (const auto& call : stored.dispatch.calls) {
    if (bytes_of(call.shape, precision) > static_cast<double>(device.global_memory))
      throw InputError(kernels::calls::describe_call(call.shape) + " is too large for " +
                       device.name);
  }
}

// The winner's, and that which the default exports hold in its place.
std::vector<Configuration> shipped_sets(const db::ResultIndex& index, const db::Winner& winner) {
  std::vector sets{winner.standing.configuration};
  if (!db::has_clblast_files(winner) || kernels::kernel_of(winner.subject.problem) == nullptr)
    return sets;
  if (const auto safe = SafeSets(index, winner).best(); safe && !safe->is_baseline)
    sets.push_back(safe->configuration);
  return sets;
}

void add_once(std::vector<Claim>& claims, Claim claim) {
  const auto same = std::ranges::find(claims, claim);
  if (same == claims.end()) return claims.push_back(std::move(claim));
  if (claim.imported_run.empty()) same->imported_run.clear();
}

void add_claims(std::vector<Claim>& claims, const db::ResultIndex& index, const Device& device,
                const std::vector<db::Winner>& winners,
                const std::vector<db::StoredTable>& dispatch_tables) {
  for (const auto& winner : winners) {
    if (!is_meant_for(winner, device)) continue;
    const auto run = winner.source ? winner.run_id : "";
    unless_foreign_fault(run, [&] {
      const auto problem = runnable_problem(winner.subject);
      if (!problem) return;
      if (winner.source) kernels::require_fit(kernels::kernel_for(*problem), *problem, device);
      for (const auto& set : shipped_sets(index, winner))
        add_once(claims,
                 {device, *problem, kernels::spell_parameters(*problem, set), std::nullopt, run});
    });
  }
  for (const auto& stored : dispatch_tables) {
    if (!is_meant_for(stored, device)) continue;
    const auto run = stored.is_imported ? stored.id : "";
    unless_foreign_fault(run, [&] {
      if (stored.is_imported) require_room(stored, device);
      for (const auto& each : kernels::calls::claims_of(stored.dispatch))
        add_once(claims, {device, stored.subject.problem, each.set, each, run});
    });
  }
}

class Verify final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"verify", "Check stored or given parameters in the untouched library",
            R"(tuner verify --kernel xgemm --set "MWG=64 NWG=64")"};
  }

  void declare(Flags& flags) override {
    problem_.declare_as_filter(flags);
    flags.option("--set", "\"A=1 B=2\"", set_,
                 "Check these instead of the stored winner; the others keep their current values");
    flags.toggle("--all", all_,
                 "Check every winner and workload stored for this machine's devices");
    device_.declare(flags);
    device_.declare_library(flags);
    common_.declare(flags);
  }

  int run() override {
    if (set_ && all_) throw InputError("give either --set or --all");
    const auto claims = set_ ? std::vector{given_claim()} : stored_claims();
    db::Database database(common_.database_path(), db::Access::write);
    auto list = Json::array();
    bool all_passed = true;
    for (const auto& claim : claims) {
      std::optional<Trial> outcome;
      unless_foreign_fault(claim.imported_run, [&] {
        outcome = claim.of_workload ? check_calls(claim, database) : check(claim, database);
      });
      if (!outcome) continue;
      const auto& verdict = *outcome;
      const bool passed = !is_failure(verdict.status);
      all_passed = all_passed && passed;
      list.push_back({{"device", claim.device.name},
                      {"kernel", claim.problem.kernel},
                      {"precision", number(claim.problem.precision)},
                      {"problem", claim.problem.arguments},
                      {"parameters", verdict.configuration},
                      {"verified", passed},
                      {"status", to_text(verdict.status)},
                      {"cause", verdict.cause},
                      {"warnings", warnings(claim.problem, verdict.configuration)}});
      if (common_.json) continue;
      fmt::print("{} on {}\n  {}\n  {}{}\n", to_text(claim.problem), claim.device.name,
                 to_text(verdict.configuration), to_text(verdict.status),
                 passed ? "" : ": " + verdict.cause);
    }
    if (list.empty()) throw JobError("none of the imported winners can be checked here");
    if (common_.json) fmt::print("{}\n", dump(list, 2));
    return all_passed ? 0 : 1;
  }

 private:
  // The text may be a result file's `best_parameters`, which names the precision.
  Claim given_claim() const {
    auto problem = problem_.problem();
    auto given = parse_assignments(set_.value_or(""));
    if (const auto named = given.extract(problem_.names_a_file() ? "" : "PRECISION")) {
      const auto precision = parse_precision(to_text(named.mapped()));
      if (problem_.precision && precision != problem.precision) {
        throw InputError("PRECISION in --set contradicts --precision");
      }
      problem.precision = precision;
    }
    if (given.empty()) throw InputError(R"(--set is empty; write it as "A=1 B=2")");
    auto parameters = kernels::spell_parameters(problem, given);
    return {device_.resolve(), problem, std::move(parameters)};
  }

  std::vector<Claim> stored_claims() const {
    if (!all_ && !problem_.kernel_name)
      throw InputError("--kernel is missing; give --all, or choose from " +
                       kernels::kernel_names());
    const db::Database database(common_.database_path(), db::Access::read);
    const auto winners = select_winners(database, problem_, {});
    const bool everywhere = all_ && !device_.device && !device_.platform;
    const auto present = everywhere ? list_devices(device_.worker_command()).devices
                                    : std::vector{device_.resolve()};
    std::vector<Claim> claims;
    const auto dispatch_tables = select_tables(database, problem_, {});
    const db::ResultIndex index(database);
    for (const auto& device : present) add_claims(claims, index, device, winners, dispatch_tables);
    if (claims.empty()) {
      throw JobError(fmt::format("{} holds no such winner for {}; tune first, or give --set",
                                 database.path().string(),
                                 everywhere ? "this machine's devices" : present.front().name));
    }
    return claims;
  }

  Trial check_calls(const Claim& claim, db::Database& database) const {
    double bytes = 0;
    for (const auto& shape : claim.of_workload->shapes)
      bytes += bytes_of(shape, claim.problem.precision);
    ProgressDisplay display;
    const int jobs = std::min(static_cast<int>(1 + 2 * claim.of_workload->serves.size()),
                              available_resources().cores);
    Session session(
        {claim.device, claim.problem, device_.worker_command(), jobs, uptime_s(), {}, bytes},
        display);
    db::RunRecord record(database, {.command = "verify", .subject = session.subject()});
    display.stage("compiling whole programs to verify " + to_text(claim.problem));
    auto verdict = kernels::calls::check_claims(session.pool(), claim.problem, {*claim.of_workload},
                                                Fidelity::untouched)
                       .front();
    record.add_trial(Purpose::verification, verdict, session.pool().now());
    return verdict;
  }

  Trial check(const Claim& claim, db::Database& database) const {
    auto problem = with_companions(claim.problem, claim.device, database);
    const auto planned = [&] {
      auto checks = kernels::kernel_for(problem).plan(problem, claim.device, {}).checks;
      for (auto& item : checks) item.fidelity = Fidelity::untouched;
      return checks;
    };

    ProgressDisplay display;
    // Those of a user's kernel are known only once its reference has run.
    const int jobs = problem.user_kernel ? 1
                                         : std::clamp(static_cast<int>(planned().size()), 1,
                                                      available_resources().cores);
    Session session({claim.device, problem, device_.worker_command(), jobs}, display);
    problem = session.subject().problem;
    const auto& current = session.installation().current;
    const auto parameters = overlay(current, claim.parameters);
    db::RunRecord record(database, {.command = "verify", .subject = session.subject()});

    display.stage("compiling whole programs to verify " + to_text(claim.problem));
    auto verdict = kernels::refusal(claim.problem, claim.device, parameters);
    if (!verdict) {
      verdict = verify(session.pool(), {problem, planned(), current}, {parameters}).front();
    }
    record.add_trial(Purpose::verification, *verdict, session.pool().now());
    for (const auto& fault : warnings(problem, parameters)) display.note("Warning: " + fault + ".");
    return *verdict;
  }

  ProblemFlags problem_;
  Text set_;
  bool all_ = false;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> verify_command() { return std::make_unique<Verify>(); }

}  // namespace tuner::cli
