// A suite's file, made into a list of cases. docs/bench.md has its form.
#pragma once

#include <string>
#include <vector>

#include "tools/app/values.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::app::bench {

struct Case {
  std::string function;
  Precision precision = Precision::unstated;
  Shape arguments;
  bool is_in_range = false;  // else a listed shape

  [[nodiscard]] std::string name() const;      // "gemv s m=64 n=32000 trans_a=T"
  static Case named(const std::string& name);  // throws InputError
};

// Those of `bench rng`, whose cases are each engine in each ordering and distribution.
struct RngChoices {
  Text byte_size;
  Text offset;
  Text dimensions;
  Text lambdas;

  [[nodiscard]] bool any() const { return byte_size || offset || dimensions || lambdas; }

  // A size counts values. Throws InputError.
  [[nodiscard]] std::vector<Case> cases(const std::vector<std::int64_t>& sizes) const;
};

struct SuiteChoices {
  std::vector<Precision> precisions;  // empty for the suite's own
  std::vector<std::int64_t> sizes;    // in place of its ranges and shapes
  std::string client;
  RngChoices rng;
};

struct Suite {
  std::string name;
  std::string summary;
  std::string runner;

  // By precision, group and size. The functions of a group alternate, so all their columns are soon
  // known.
  std::vector<Case> cases;

  // Options that its cases' names do not show. Runs are compared only if these are equal.
  Shape options;
};

std::vector<std::string> suite_names();

// By its name, or from a file. Throws InputError.
Suite load_suite(const std::string& name, const SuiteChoices& choices);

}  // namespace tuner::app::bench
