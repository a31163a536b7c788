#include "tools/app/verify.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <sstream>
#include "db/formats/clblast.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/build_modes.hpp"
#include "kernels/clblast/calls/checks.hpp"
#include "kernels/clblast/calls/family_plan.hpp"
#include "kernels/spaces.hpp"
#include "kernels/spec/checks/reference.hpp"
#include "tools/app/dispatch/safe_sets.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/session.hpp"
#include "tools/app/tune/failed_kernel.hpp"
#include "tuner/core/log.hpp"

namespace tuner::app {
namespace {

struct Claim {
  Device device;
  Problem problem;
  Configuration parameters;                        // the library's current ones complete them
  std::optional<std::vector<Check>> table_checks;  // of a set of a dispatch table
  std::string imported_run;                        // empty for a local result, and for --set
  bool is_for_some_sizes = false;                  // as the entries of a user's table are
  std::optional<StoredTiming> timing;

  bool operator==(const Claim& other) const {
    const auto has_same_calls = [&] {
      return std::ranges::equal(*table_checks, *other.table_checks, {}, &Check::shapes,
                                &Check::shapes);
    };
    return device.index == other.device.index && to_text(problem) == to_text(other.problem) &&
           parameters == other.parameters && problem.covers_spread == other.problem.covers_spread &&
           (!table_checks || !other.table_checks || has_same_calls());
  }
};

// An imported run that cannot be checked here must not keep the others from their checks.
void unless_foreign_fault(const std::string& imported_run, const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    if (imported_run.empty()) throw;
    log::info("Note: the imported run {} is passed over: {}.", imported_run, error.what());
  }
}

// Otherwise its check would fail a set that a local workload may have too.
void require_room(const db::StoredTable& stored, const Device& device) {
  const auto precision = stored.subject.problem.precision;
  if (const auto missing = device.missing_extension(precision); !missing.empty())
    throw InputError(fmt::format("{} lacks {}", device.name, missing));
  for (const auto& call : stored.dispatch.calls) {
    if (kernels::calls::bytes_of(call.shape, precision) > static_cast<double>(device.global_memory))
      throw InputError(kernels::calls::describe_call(call.shape) + " is too large for " +
                       device.name);
  }
}

// The winner's, and that which the default exports hold in its place.
std::vector<Configuration> shipped_sets(const db::ResultIndex& index, const db::Winner& winner) {
  std::vector sets{winner.standing.configuration};
  if (!db::has_clblast_files(winner) ||
      kernels::clblast_kernel_of(winner.subject.problem) == nullptr)
    return sets;
  if (const auto safe = SafeSets(index, winner).best(); safe && !safe->is_baseline)
    sets.push_back(safe->configuration);
  return sets;
}

void add_once(std::vector<Claim>& claims, Claim claim) {
  const auto same = std::ranges::find(claims, claim);
  if (same == claims.end()) return claims.push_back(std::move(claim));
  if (claim.timing &&
      (!same->timing || (claim.imported_run.empty() && !same->imported_run.empty())))
    same->timing = claim.timing;
  if (claim.imported_run.empty()) same->imported_run.clear();
}

std::optional<StoredTiming> timing_of(const db::Winner& winner) {
  if (is_sweep(winner.subject.problem)) return std::nullopt;
  return StoredTiming{.clock = winner.standing.clock,
                      .time_ms = winner.standing.time_ms,
                      .baseline_ms = winner.baseline_ms,
                      .driver = winner.subject.device.driver};
}

// At the calls that get the set.
std::optional<StoredTiming> timing_of(const db::StoredTable& stored, const Configuration& set) {
  StoredTiming timing{{}, Clock::host, 0, 0, stored.subject.device.driver};
  for (const auto& call : stored.dispatch.calls) {
    if (stored.dispatch.set_at(call.set) != set || call.count <= 0 || call.default_ms <= 0)
      continue;
    timing.shapes.push_back({call.shape, call.count});
    *timing.time_ms += call.count * call.ms_under(call.set);
    *timing.baseline_ms += call.count * call.default_ms;
  }
  return timing.shapes.empty() ? std::nullopt : std::optional(timing);
}

void add_winner_claims(std::vector<Claim>& claims, const db::ResultIndex& index,
                       const Device& device, const db::Winner& winner, const std::string& run) {
  auto problem = runnable_problem(winner.subject);
  if (!problem || !device.supports(kernels::language_of(*problem))) return;
  problem->covers_spread = winner.spread != nullptr;
  if (winner.source) kernels::require_fit(kernels::kernel_for(*problem), *problem, device);
  for (const auto& set : shipped_sets(index, winner)) {
    const auto parameters = kernels::spell_parameters(*problem, set);
    add_once(claims, {device, *problem, parameters, std::nullopt, run, false,
                      set == winner.standing.configuration ? timing_of(winner) : std::nullopt});
  }
  if (!winner.spread || kernels::clblast_kernel_of(*problem) != nullptr) return;
  for (const auto& call : winner.spread->calls) {
    add_once(claims, {device, *problem,
                      kernels::spell_parameters(*problem, winner.spread->set_at(call.set)),
                      std::nullopt, run, problem->user_kernel != nullptr});
  }
}

void add_claims(std::vector<Claim>& claims, const db::ResultIndex& index, const Device& device,
                const std::vector<db::Winner>& winners,
                const std::vector<db::StoredTable>& dispatch_tables) {
  for (const auto& winner : winners) {
    if (!is_meant_for(winner, device)) continue;
    const auto run = winner.source ? winner.run_id : "";
    unless_foreign_fault(run, [&] { add_winner_claims(claims, index, device, winner, run); });
  }
  for (const auto& stored : dispatch_tables) {
    if (!is_meant_for(stored, device) || !device.supports(Language::opencl)) continue;
    const auto run = stored.is_imported ? stored.id : "";
    unless_foreign_fault(run, [&] {
      if (stored.is_imported) require_room(stored, device);
      for (const auto& each : kernels::calls::checks_of(stored.subject.problem, stored.dispatch))
        add_once(claims, {device, stored.subject.problem, each.set, each.checks, run, false,
                          timing_of(stored, each.set)});
    });
  }
}

// The text may be a result file's `best_parameters`, which names the precision.
Claim given_claim(const Context& context, const VerifyRequest& request) {
  auto problem = request.problem.problem();
  auto given = *request.set;
  if (const auto named = given.extract(request.problem.names_a_file() ? "" : "PRECISION")) {
    const auto precision = parse_precision(to_text(named.mapped()));
    if (!request.problem.precisions.empty() && precision != problem.precision) {
      throw InputError("PRECISION in --set contradicts --precision");
    }
    problem.precision = precision;
  }
  if (given.empty()) throw InputError(R"(--set is empty; write it as "A=1 B=2")");
  auto parameters = kernels::spell_parameters(problem, given);
  return {request.device.resolve(context, kernels::language_of(problem)), problem,
          std::move(parameters)};
}

std::vector<Claim> stored_claims(const Context& context, const VerifyRequest& request) {
  if (!request.all && !request.problem.kernel)
    throw InputError("--kernel is missing; give --all, or choose from " + kernels::kernel_names());
  const db::Database database(context.database, db::Access::read);
  const db::ResultIndex index(database);
  const auto winners =
      select(index.winners(db::Samples::read, db::any_criterion), {request.problem});
  const bool everywhere = request.all && !request.device.is_given();
  const auto language =
      winners.empty() ? Language::opencl : kernels::language_of(winners.front().subject.problem);
  const auto present = everywhere ? list_devices(context.worker_command(), context.stop).devices
                                  : std::vector{request.device.resolve(context, language)};
  std::vector<Claim> claims;
  const auto dispatch_tables = select(index.dispatch_tables(), {request.problem});
  for (const auto& device : present) add_claims(claims, index, device, winners, dispatch_tables);
  for (auto& claim : claims) {
    if (!request.all) claim.timing.reset();
  }
  if (claims.empty()) {
    throw JobError(fmt::format("{} holds no such winner for {}; tune first, or give --set",
                               database.path().string(),
                               everywhere ? "this machine's devices" : present.front().name));
  }
  return claims;
}

// A wrong result in the timing overturns the verdict. The times go into the run's settings, since
// as trials a search would take them for its own.
Verification time_and_record(const Context& context, const Claim& claim, Session& session,
                             db::RunRecord& record, Trial verdict) {
  Verification done{claim.device, claim.problem};
  if (claim.timing && !is_failure(verdict.status)) {
    context.observer->stage("timing " + to_text(claim.problem));
    const auto& timing =
        done.timing.emplace(time_again(session, verdict.configuration, *claim.timing));
    if (timing.failure && timing.failure->status == Status::wrong_result) verdict = *timing.failure;
    if (timing.time_ms && !claim.table_checks) record.add_settings({{"time_ms", *timing.time_ms}});
    if (timing.baseline_ms && !claim.table_checks)
      record.add_settings({{"baseline_ms", *timing.baseline_ms}});
  }
  record.add_trial(Purpose::verification, verdict, session.pool().now());
  done.verdict = std::move(verdict);
  return done;
}

Verification check_calls(const Context& context, const Claim& claim, db::Database& database) {
  double bytes = 0;
  auto checks = *claim.table_checks;
  for (auto& item : checks) {
    item.build_mode = kernels::clblast::untouched;
    for (const auto& shape : item.shapes)
      bytes += kernels::calls::bytes_of(kernels::calls::completed(shape), claim.problem.precision);
  }
  if (claim.timing)
    bytes += kernels::calls::bytes_of(Domain{claim.timing->shapes}, claim.problem.precision);
  const int jobs = std::clamp(static_cast<int>(checks.size()), 1, available_resources().cores);
  Session session(
      context,
      {.device = claim.device, .problem = claim.problem, .jobs = jobs, .data_bytes = bytes});
  db::RunRecord record(database, {.command = "verify", .subject = session.subject()});
  context.observer->stage("compiling whole programs to verify " + to_text(claim.problem));
  auto verdict = tuner::verify(session.pool(), {claim.problem}, {claim.parameters, checks});
  return time_and_record(context, claim, session, record, verdict);
}

Verification check(const Context& context, const Claim& claim, db::Database& database) {
  auto problem = with_companions(claim.problem, claim.device, database);
  const auto planned = [&] {
    const auto plan = kernels::kernel_for(problem).plan(problem, claim.device, {});
    auto checks = claim.is_for_some_sizes ? plan.checks_of(claim.parameters) : plan.checks;
    for (auto& item : checks) item.build_mode = plan.faithful_mode.value_or(item.build_mode);
    return checks;
  };

  // Those of a user's kernel are known only once its reference has run.
  const int jobs = problem.user_kernel ? 1
                                       : std::clamp(static_cast<int>(planned().size()), 1,
                                                    available_resources().cores);
  Session session(context, {claim.device, problem, jobs});
  problem = session.subject().problem;
  if (claim.timing && has_rates(problem)) session.measure_peaks(context, problem.precision);
  const auto& current = session.installation().current;
  const auto parameters = overlay(current, claim.parameters);
  db::RunRecord record(database, {.command = "verify", .subject = session.subject()});

  context.observer->stage("compiling whole programs to verify " + to_text(claim.problem));
  auto verdict = claim.is_for_some_sizes
                     ? std::nullopt
                     : kernels::refusal(claim.problem, claim.device, parameters);
  if (!verdict && session.installation().facts.contains(kernels::spec::stand_in_fact))
    verdict = withdrawal_of(database, session.subject(), parameters);
  if (!verdict) {
    verdict = tuner::verify(session.pool(), {problem, current}, {parameters, planned()});
  }
  auto done = time_and_record(context, claim, session, record, *verdict);
  auto& all = done.warnings = warnings(problem, parameters);
  std::istringstream lines(
      value_or<std::string>(session.installation().facts, kernels::spec::warnings_fact, ""));
  for (std::string line; std::getline(lines, line);) all.push_back(line);
  std::ranges::copy(verdict->checks_left_out, std::back_inserter(all));
  for (const auto& text : all) log::warning("{}{}", text, text.ends_with('.') ? "" : ".");
  return done;
}

}  // namespace

std::vector<Verification> verify(const Context& context, const VerifyRequest& request,
                                 const std::function<void(const Verification&)>& on_each) {
  if (request.set && request.all) throw InputError("give either --set or --all");
  const auto claims =
      request.set ? std::vector{given_claim(context, request)} : stored_claims(context, request);
  db::Database database(context.database, db::Access::write);
  std::vector<Verification> all;
  for (const auto& claim : claims) {
    unless_foreign_fault(claim.imported_run, [&] {
      on_each(
          all.emplace_back((claim.table_checks ? check_calls : check)(context, claim, database)));
    });
  }
  if (all.empty()) throw JobError("none of the imported winners can be checked here");
  return all;
}

}  // namespace tuner::app
