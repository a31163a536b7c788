#include "db/formats/foreign.hpp"

#include <fmt/core.h>

#include "tuner/error.hpp"
#include "tuner/json.hpp"

namespace tuner::db {

Value foreign_value(Item value) {
  using enum Item::Kind;
  const auto kind = value.kind();
  return kind == null || kind == array || kind == object ? Value(value.dump()) : value.value();
}

Json subject_note(const Subject& subject) {
  const auto& problem = subject.problem;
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
  sheet.identity = sheet.device.id() + to_text(sheet.problem);
}

std::vector<double> run_times_ms(const Trial& trial) {
  if (is_failure(trial.status)) return {};
  const auto& samples = trial.measurements.front().samples;
  return times_ms(samples, trusted_clock(samples));
}

}  // namespace tuner::db
