#include "db/formats/foreign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/devices.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {

Value foreign_value(Item value) {
  using enum Item::Kind;
  const auto kind = value.kind();
  return kind == null || kind == array || kind == object ? Value(value.dump()) : value.value();
}

std::string text_at(const Json& holder, const std::string& key) {
  const auto found = holder.find(key);
  if (found == holder.end() || found->is_null()) return {};
  return found->is_string() ? found->get<std::string>() : dump(*found);
}

std::optional<double> measured(Item value) {
  const bool is_quoted = value.kind() == Item::Kind::string &&
                         std::isfinite(parse_number<double>(value.text()).value_or(NAN));
  return value.is_number() || is_quoted ? std::optional(value.real()) : std::nullopt;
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

ResultTable& table_of(KernelTables& tables, std::string_view kernel) {
  constexpr std::size_t most_kernels = 10'000;
  if (const auto known = tables.find(kernel); known != tables.end()) return known->second;
  if (tables.size() == most_kernels)
    throw InputError(fmt::format("it has more than {} kernels; split the file", most_kernels));
  return tables[std::string(kernel)];
}

std::string stem_of(const std::string& file_name) {
  const std::string name = std::filesystem::path(file_name).filename();
  return name.substr(0, name.find('.', 1));
}

void complete_names(Sheet& sheet, const SheetNames& names, const std::string& stand_in) {
  auto& problem = sheet.problem;
  if (trimmed(sheet.device.name).empty())
    sheet.device.name = names.device.value_or("unknown device");
  const bool is_named = !trimmed(problem.kernel).empty();
  if (!is_named) problem.kernel = names.kernel.value_or("unknown kernel");
  sheet.identity = id_by_name(sheet.device) + to_text(problem);
  if (is_named || names.kernel) return;
  constexpr std::size_t digits = 8;
  auto parameters = sheet.results.names();
  std::ranges::sort(parameters);
  problem.kernel = stand_in;
  problem.arguments["space"] = fingerprint(join(parameters)).substr(0, digits);
}

void apply_objective(Sheet& sheet, Metrics metrics, const std::string& named) {
  bool has_success = false;
  for (std::size_t row = 0; row < sheet.results.size() && !has_success; ++row)
    has_success = !is_failure(sheet.results.status(row));
  if (has_success) sheet.scores = metrics.take(named, sheet.results.size());
  if (!sheet.scores) return;
  const auto& [name, is_maximized] = sheet.scores->objective;
  sheet.problem.arguments[is_maximized ? "maximize" : "minimize"] = name;
  if (const auto best = sheet.best_row()) {
    sheet.settings["cost"] = *sheet.cost(*best);  // which ranks it among other files
    sheet.identity += fmt::format("\n{} {} {} {}", name, is_maximized, *sheet.cost(*best),
                                  sheet.results.configuration_json(*best));
  }
}

Json subject_note(const Subject& subject) {
  auto problem = subject.problem;
  for (const char* key : {"minimize", "maximize"})
    problem.arguments.erase(key);  // it has only times
  return {{"device", subject.device},
          {"kernel", problem.kernel},
          {"precision", number(problem.precision)},
          {"problem", problem.arguments}};
}

void apply_subject_note(const Json& holder, Sheet& sheet) {
  const auto note = holder.find(subject_note_key);
  if (note == holder.end() || !note->is_object()) return;
  std::string field;
  const auto at = [&](const char* name) -> const Json& { return note->at(field = name); };
  try {
    sheet.device = at("device");
    sheet.problem.kernel = at("kernel");
    sheet.problem.precision = at("precision") == 0
                                  ? Precision::unstated
                                  : parse_precision(std::to_string(at("precision").get<int>()));
    sheet.problem.arguments = at("problem").get<Shape>();
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}.{}: {}", subject_note_key, field, plain_reason(error)));
  }
  sheet.identity = id_by_name(sheet.device) + to_text(sheet.problem);
}

std::vector<double> run_times_ms(const Trial& trial) {
  if (is_failure(trial.status)) return {};
  const auto& samples = trial.measurements.front().samples;
  return times_ms(samples, trusted_clock(samples));
}

}  // namespace tuner::db
