// What the formats of Kernel Tuner, T4, KTT and CLTune have in common. Their functions throw
// InputError.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "db/formats/format.hpp"

namespace tuner::db {

// A list, such as a tile's two sides, counts as one value.
Value foreign_value(JsonView value);

// Empty if it is absent or null; a number as it is written.
std::string text_at(const nlohmann::json& holder, const std::string& key);

// Empty for a failure, which tuners write as null or as a word. A number in quotes is an error.
std::optional<double> measured(JsonView value);

double milliseconds_in(const std::string& unit);

// Reads a file that may have the results of several kernels, each of which is a problem.
class MultiKernelReader : public Reader {
 public:
  explicit MultiKernelReader(InputFile file) : file_(std::move(file)) {}

  void finish(const nlohmann::json& head) final;

 protected:
  [[nodiscard]] bool has_results() const { return !kernels_.empty(); }
  ResultTable& table_of(std::string_view kernel);

  // Completes a run, which has its kernel's name and its results, from the file's head.
  virtual void describe(const nlohmann::json& head, ForeignRun& run) const = 0;

 private:
  InputFile file_;
  std::map<std::string, ResultTable, std::less<>> kernels_;
};

std::string stem_of(const std::string& file_name);  // "conv" of "a/conv.json.gz"

// Sets the run's identity, and takes the kernel's and device's names from the options where the
// file has none. If neither names the kernel, it is called `fallback` and gets a hash of its
// parameters' names as an argument, which tells it from other kernels of that name.
void complete_names(ForeignRun& run, const ImportOptions& options, const std::string& fallback);

// Call it after complete_names(). An objective other than the time makes a problem of its own.
void apply_objective(ForeignRun& run, Metrics metrics, const std::string& named);

// No format has a place for the precision or for a whole device, so our exports add one object that
// other readers ignore.
nlohmann::json subject_note(const Subject& subject);

// Completes the run from `holder`, which may have such a note.
void apply_subject_note(const nlohmann::json& holder, ForeignRun& run);

inline constexpr const char* subject_note_key = "tuner";

// The times of a trial's samples, on the clock that its median uses. Empty for a failure.
std::vector<double> run_times_ms(const Trial& trial);

}  // namespace tuner::db
