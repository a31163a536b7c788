// A user's folder with a small T1 problem, which tests change as they need.
#pragma once

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"

namespace tests {

struct OwnKernel {
  // The body sees y, x and its index i. The plain one changes y in place.
  void write_source(const std::string& body = "y[i] += x[i];",
                    const std::string& before = "") const {
    tuner::write_file(folder / "add.cl",
                      before +
                          "\n__kernel void add(__global float* y, __global const float* x) {\n"
                          "  const int i = get_global_id(0);\n  " +
                          body + "\n}\n");
  }

  [[nodiscard]] Outcome run(const std::string& line, Words more = {}) const {
    tuner::write_file(path, problem.dump(1));
    more.insert(more.end(), {"--kernel", path, "--db", database});
    return run_tuner(line, more);
  }

  [[nodiscard]] tuner::Json json(const std::string& line = "tune") const {
    const auto outcome = run(line + " --json");
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return tuner::Json::parse(outcome.out);
  }

  tuner::Json& kernel() { return problem["KernelSpecification"]; }
  tuner::Json& parameters() { return problem["ConfigurationSpace"]["TuningParameters"]; }

  Scratch folder;
  std::string path = folder / "my add, v2.json";
  std::string database = folder / "results.db";
  tuner::Json problem = tuner::Json::parse(R"({
    "ConfigurationSpace": {"TuningParameters": [
      {"Name": "WAY", "Type": "int", "Values": "[0, 1]", "Default": 0},
      {"Name": "GROUP", "Type": "uint", "Values": "[8, 16]", "Default": 8}]},
    "Budget": [{"Type": "TuningDuration", "BudgetValue": 60}],
    "KernelSpecification": {
      "Language": "OpenCL", "KernelName": "add", "KernelFile": "add.cl",
      "GlobalSize": {"X": 1024}, "LocalSize": {"X": "GROUP"},
      "Arguments": [
        {"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 1024, "FillValue": 1},
        {"Name": "x", "Type": "float", "MemoryType": "Vector", "Size": 1024, "AccessType": "ReadOnly",
         "FillType": "Generator", "DataSource": "i / 2"}]}})");
};

}  // namespace tests
