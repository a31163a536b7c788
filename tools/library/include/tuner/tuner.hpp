// Tunes kernels and looks up their parameters from a C++ program. docs/library.md has an example.
// All functions may be called from several threads. They throw std::invalid_argument for bad input,
// and std::runtime_error if the work cannot be done.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace tuner::api {

using Sizes = std::map<std::string, std::int64_t>;

// Each value is written as the preprocessor gets it.
using Parameters = std::map<std::string, std::string>;

// Each is written as the flag of its name is. One that is empty has the flag's default.
struct Options {
  std::string device;
  std::string database;
  std::string precision;
  std::string budget;
  std::string evaluations;
};

struct Result {
  std::string kernel;  // its name, for Lookup
  Parameters parameters;
  double time_ms = 0;
  std::optional<double> speedup;  // over the default parameters, if those work
};

// The kernel is a T1 file's path, or a built-in kernel's name. The result is also stored.
Result tune(const std::string& kernel, const Sizes& sizes = {}, const Options& options = {});

// The stored results of the kernel with this name, as they are when it is made.
class Lookup {
 public:
  explicit Lookup(const std::string& kernel, const Options& options = {});

  // The fastest parameters that were verified on the device at these sizes.
  [[nodiscard]] std::optional<Parameters> best(const Sizes& sizes = {}) const;

 private:
  struct Stored;
  std::shared_ptr<const Stored> stored_;
};

}  // namespace tuner::api
