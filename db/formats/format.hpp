// A format of results. Its source file lists it, and `import` and `export` then have it.
#pragma once

#include <functional>
#include <iosfwd>

#include "db/formats/document.hpp"
#include "db/formats/sheet.hpp"
#include "db/queries.hpp"
#include "tuner/core/registry.hpp"

namespace tuner::db {

class ImportWriter;

struct InputFile {
  std::string file_name;
  SheetNames names;
  SheetSink sink;
  ImportWriter* intake = nullptr;  // for whole runs, which no sheet holds
};

struct Departure {
  const Database& database;
  const std::vector<StoredRun>& runs;
  // What is known against a set; empty if nothing is.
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
  bool holds_a_space = false;  // that `replay` can search
  void (*write_runs)(std::ostream&, const Departure&) = nullptr;
  void (*write_problem)(std::ostream&, const ProblemTrials&) = nullptr;
};

// A file is of the first format that recognises it.
using RegisteredFormat = Registry<Format>;

}  // namespace tuner::db
