// A file format for results. Its source file registers it, and `import` and `export` then offer it.
#pragma once

#include <functional>
#include <iosfwd>

#include "db/formats/document.hpp"
#include "db/formats/foreign_run.hpp"
#include "db/queries.hpp"
#include "tuner/core/registry.hpp"

namespace tuner::db {

class ImportWriter;

struct InputFile {
  std::string file_name;
  ImportOptions options;
  ForeignRunSink sink;
  ImportWriter* writer = nullptr;  // for the rows of tuner's own export
};

struct ExportedRuns {
  const Database& database;
  const std::vector<StoredRun>& runs;
  // The known faults of a configuration, as text; empty if it has none.
  std::function<std::string(const Problem&, const Configuration&)> warn;
};

// A search space as its T1 file has it.
struct DescribedSpace {
  std::vector<std::pair<std::string, std::vector<Value>>> parameters;  // in order, as written
  std::vector<Value> problem_size;
  std::vector<Configuration> beyond_device;  // never tried, since the device cannot launch them
};

// All trials of one problem on one device, with the latest run that had any.
struct ProblemTrials {
  const Database& database;
  const StoredRun& run;
  const std::vector<Trial>& trials;
  DescribedSpace (*describe)(const Subject&);
};

// It has at most one of the two writers.
struct Format {
  std::string name;  // for --format
  std::shared_ptr<Reader> (*reader)(const InputFile&) = nullptr;
  bool holds_a_space = false;  // its files can be searched by `replay`
  void (*write_runs)(std::ostream&, const ExportedRuns&) = nullptr;
  void (*write_problem)(std::ostream&, const ProblemTrials&) = nullptr;
};

template <typename FormatReader>
std::shared_ptr<Reader> make_reader(const InputFile& file) {
  return std::make_shared<FormatReader>(file);
}

// A file is of the first format that recognises it.
using RegisteredFormat = Registry<Format>;

}  // namespace tuner::db
