#include "db/formats/measured_space.hpp"

#include "db/formats/format.hpp"

namespace tuner::db {

namespace {

MeasuredSpaceFile recording_of(const Sheet& sheet) {
  MeasuredSpaceFile file;
  const auto& results = sheet.results;
  const bool is_maximized = sheet.scores && sheet.scores->objective.is_maximized;
  for (std::size_t row = 0; row < results.size(); ++row) {
    auto cost = sheet.cost(row);
    if (cost && is_maximized) cost = *cost < 0 ? std::optional(-1 / *cost) : std::nullopt;
    file.recording.configurations.push_back(results.configuration(row));
    file.recording.costs.push_back(cost);
  }
  if (const auto best = sheet.best_row()) {
    file.optimum_ms = results.time_ms(*best);
    file.optimum = sheet.scores ? sheet.scores->values[*best] : file.optimum_ms;
    if (sheet.scores) file.objective = sheet.scores->objective.name;
    if (file.optimum <= 0)
      throw InputError("its best " + file.objective + " is not above 0, so it has no fractions");
  }
  return file;
}

}  // namespace

MeasuredSpaceFile read_measured_space(const std::filesystem::path& path,
                                      const std::optional<Objective>& chosen) {
  std::optional<MeasuredSpaceFile> found;
  const SheetSink sink = [&](const Sheet& sheet) {
    if (found) throw InputError("it holds more than one space");
    found = recording_of(sheet);
  };
  try {
    unpack(path, [&](const Member& file) {
      InputFile arrival{.file_name = file.name, .sink = sink};
      arrival.names.objective = chosen;
      Readers readers;
      for (const auto& format : RegisteredFormat::all()) {
        if (format.holds_a_space) readers.push_back(format.reader(arrival));
      }
      read_document(file, readers);
    });
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  return std::move(found).value_or(MeasuredSpaceFile());
}

}  // namespace tuner::db
