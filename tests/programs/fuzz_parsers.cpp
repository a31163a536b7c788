// libFuzzer's entry into the parser that TUNER_FUZZ names; docs/robustness.md has the commands.
// A refusal is right. Any other exception is a fault, as a crash is.
#include <cstdlib>
#include <fstream>

#include "db/import.hpp"
#include "db/queries.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tools/app/suites/client_output.hpp"
#include "tools/app/workload/workload_file.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"

namespace {

using namespace tuner;

std::filesystem::path as_file(const std::string& text) {
  static const TemporaryFile file;
  std::ofstream(file.path(), std::ios::binary) << text;
  return file.path();
}

void expression(const std::string& text) {
  const Scope scope{.variables = {"A", "B"}, .constants = {{"n", 7}, {"word", "x"}}};
  static_cast<void>(Expression(text, scope).holds(std::array<Operand, 2>{3, 0.5}));
}

void t1(const std::string& text) { kernels::spec::read_spec({text, "fuzz.json"}); }

void workload(const std::string& text) { app::read_workload(as_file(text), Precision::f32); }

void results(const std::string& text) {
  const TemporaryFile place;
  db::Database database(place.path(), db::Access::write);
  db::import_path(database, as_file(text), {}, [](const db::ImportedFile&) {});
  db::winners(database);
  db::untimed_sets(database);
}

void client(const std::string& text) {
  try {
    app::bench::read_client_output(text);
  } catch (const CandidateFailure& failure) {
    throw InputError(failure.what());
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::map<std::string, void (*)(const std::string&)> parsers{
      {"expression", expression},
      {"t1", t1},
      {"workload", workload},
      {"results", results},
      {"client", client}};
  static const char* const wanted = std::getenv("TUNER_FUZZ");
  try {
    parsers.at(wanted != nullptr ? wanted : "expression")({data, size});
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
