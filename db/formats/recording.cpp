#include "db/formats/recording.hpp"

#include "db/formats/format.hpp"

namespace tuner::db {

Recording read_recording(const std::filesystem::path& path) {
  Recording recording;
  const SheetSink sink = [&](const Sheet& sheet) {
    if (!recording.times_ms.empty()) throw InputError("it holds more than one space");
    const auto& results = sheet.results;
    for (std::size_t row = 0; row < results.size(); ++row) {
      recording.configurations.push_back(results.configuration(row));
      recording.times_ms.push_back(
          is_failure(results.status(row)) ? std::nullopt : std::optional(results.time_ms(row)));
    }
  };
  try {
    unpack(path, [&](const Member& file) {
      Readers readers;
      for (const auto& format : ListedFormat::all()) {
        if (format.holds_a_space)
          readers.push_back(format.reader({.file_name = file.name, .sink = sink}));
      }
      read_document(file, readers);
    });
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  return recording;
}

}  // namespace tuner::db
