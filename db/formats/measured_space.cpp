#include "db/formats/measured_space.hpp"

#include "db/formats/format.hpp"

namespace tuner::db {

namespace {

MeasuredSpaceFile measured_space_of(const ForeignRun& run) {
  MeasuredSpaceFile file;
  const auto& results = run.results;
  const bool is_maximized = run.scores && run.scores->objective.is_maximized;
  for (std::size_t row = 0; row < results.size(); ++row) {
    auto cost = run.cost(row);
    if (cost && is_maximized) cost = *cost < 0 ? std::optional(-1 / *cost) : std::nullopt;
    file.space.configurations.push_back(results.configuration(row));
    file.space.costs.push_back(cost);
  }
  if (const auto best = run.best_row()) {
    file.optimum_ms = results.time_ms(*best);
    file.optimum = run.scores ? run.scores->values[*best] : file.optimum_ms;
    if (run.scores) file.objective = run.scores->objective.name;
    if (file.optimum <= 0)
      throw InputError("its best " + file.objective + " is not above 0, so it has no fractions");
  }
  return file;
}

}  // namespace

MeasuredSpaceFile read_measured_space(const std::filesystem::path& path,
                                      const std::optional<Objective>& chosen) {
  std::optional<MeasuredSpaceFile> found;
  const ForeignRunSink sink = [&](const ForeignRun& run) {
    if (found) throw InputError("it holds more than one space");
    found = measured_space_of(run);
  };
  try {
    unpack(path, [&](const Member& file) {
      InputFile input{.file_name = file.name, .sink = sink};
      input.options.objective = chosen;
      Readers readers;
      for (const auto& format : RegisteredFormat::all()) {
        if (format.holds_a_space) readers.push_back(format.reader(input));
      }
      read_document(file, readers);
    });
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  return std::move(found).value_or(MeasuredSpaceFile());
}

}  // namespace tuner::db
