#include "db/formats/foreign.hpp"

#include <fmt/core.h>

#include <cmath>

#include "db/devices.hpp"
#include "db/formats/json_view.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {

Value foreign_value(JsonView value) {
  const auto& json = value.json();
  return json.is_null() || json.is_structured() ? Value(dump(json)) : value.value();
}

std::string text_at(const Json& holder, const std::string& key) {
  const auto found = holder.find(key);
  if (found == holder.end() || found->is_null()) return {};
  return found->is_string() ? found->get<std::string>() : dump(*found);
}

std::optional<double> measured(JsonView value) {
  const bool is_quoted =
      value.json().is_string() && std::isfinite(parse_number<double>(value.text()).value_or(NAN));
  return value.json().is_number() || is_quoted ? std::optional(value.real()) : std::nullopt;
}

// Published files spell "miliseconds".
double milliseconds_in(const std::string& unit) {
  static const std::map<std::string, double> units{{"", 1},
                                                   {"ms", 1},
                                                   {"milliseconds", 1},
                                                   {"miliseconds", 1},
                                                   {"s", 1e3},
                                                   {"seconds", 1e3},
                                                   {"us", 1e-3},
                                                   {"microseconds", 1e-3},
                                                   {"ns", 1e-6},
                                                   {"nanoseconds", 1e-6}};
  const auto found = units.find(lower_case(unit));
  if (found == units.end()) throw InputError("'" + unit + "' is no unit of time");
  return found->second;
}

ResultTable& MultiKernelReader::table_of(std::string_view kernel) {
  constexpr std::size_t most_kernels = 10'000;
  if (const auto known = kernels_.find(kernel); known != kernels_.end()) return known->second;
  if (kernels_.size() == most_kernels)
    throw InputError(fmt::format("it has more than {} kernels; split the file", most_kernels));
  return kernels_[std::string(kernel)];
}

void MultiKernelReader::finish(const Json& head) {
  if (!has_results()) throw NoResults("it holds no results");
  for (auto& [kernel, results] : kernels_) {
    ForeignRun run{.problem = {kernel, Precision::unstated}, .results = std::move(results)};
    describe(head, run);
    complete_names(run, file_.options, stem_of(file_.file_name));
    apply_objective(run, Metrics(file_.options.objective), "");
    file_.sink(run);
  }
}

std::string stem_of(const std::string& file_name) {
  const std::string name = std::filesystem::path(file_name).filename();
  return name.substr(0, name.find('.', 1));
}

void complete_names(ForeignRun& run, const ImportOptions& options, const std::string& fallback) {
  auto& problem = run.problem;
  if (trimmed(run.device.name).empty()) run.device.name = options.device.value_or("unknown device");
  const bool is_named = !trimmed(problem.kernel).empty();
  if (!is_named) problem.kernel = options.kernel.value_or("unknown kernel");
  run.identity = id_by_name(run.device) + to_text(problem);
  if (is_named || options.kernel) return;
  constexpr std::size_t digits = 8;
  problem.kernel = fallback;
  problem.arguments["space"] = fingerprint(join(run.results.names())).substr(0, digits);
}

void apply_objective(ForeignRun& run, Metrics metrics, const std::string& named) {
  bool has_success = false;
  for (std::size_t row = 0; row < run.results.size() && !has_success; ++row)
    has_success = !is_failure(run.results.status(row));
  if (has_success) run.scores = metrics.take(named, run.results.size());
  if (!run.scores) return;
  const auto& [name, is_maximized] = run.scores->objective;
  run.problem.arguments[is_maximized ? "maximize" : "minimize"] = name;
  if (const auto best = run.best_row()) {
    run.settings["cost"] = *run.cost(*best);  // ranks it against other files' winners
    run.identity += fmt::format("\n{} {} {} {}", name, is_maximized, *run.cost(*best),
                                run.results.configuration_json(*best));
  }
}

Json subject_note(const Subject& subject) {
  auto problem = subject.problem;
  for (const char* key : {"minimize", "maximize"})
    problem.arguments.erase(key);  // an export has only the times
  return {{"device", subject.device},
          {"kernel", problem.kernel},
          {"precision", number(problem.precision)},
          {"problem", problem.arguments}};
}

void apply_subject_note(const Json& holder, ForeignRun& run) {
  const auto note = holder.find(subject_note_key);
  if (note == holder.end() || !note->is_object()) return;
  std::string field;
  const auto at = [&](const char* name) -> const Json& { return note->at(field = name); };
  try {
    run.device = at("device");
    run.problem.kernel = at("kernel");
    run.problem.precision = at("precision") == 0
                                ? Precision::unstated
                                : parse_precision(std::to_string(at("precision").get<int>()));
    run.problem.arguments = at("problem").get<Shape>();
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}.{}: {}", subject_note_key, field, plain_reason(error)));
  }
  run.identity = id_by_name(run.device) + to_text(run.problem);
}

std::vector<double> run_times_ms(const Trial& trial) {
  if (is_failure(trial.status)) return {};
  const auto& samples = trial.measurements.front().samples;
  return times_ms(samples, trusted_clock(samples));
}

}  // namespace tuner::db
