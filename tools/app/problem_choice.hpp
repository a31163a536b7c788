// Which problems a request means: kernels, precisions and sizes, each of which may be a list.
#pragma once

#include <span>
#include "tools/app/values.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::app {

struct SizeOption {
  const char* flag;  // the stock tuners'
  const char* argument;
  const char* help;
};

std::span<const SizeOption> size_options();

struct ProblemChoice {
  Text kernel;                        // a name, names with commas, "all", or T1 files' paths
  std::vector<Precision> precisions;  // empty if none is given
  bool means_all_precisions = false;  // that the device has
  std::map<std::string, std::vector<Value>> sizes;  // by argument
  std::vector<Shape> named_sizes;                   // sets that take the place of a T1 file's
  std::vector<Problem> described;  // instead of all those: what open_in_memory has given
  Shape criterion;  // see criterion_of. It is for tuning and for exports; problems() lack it.

  // From text as users write it, such as "s,d". All throw InputError.
  void set_precisions(const Text& list);
  void set_size(const std::string& argument, const Text& list);
  void set_named_sizes(const Text& sets);  // "n=64,k=8;n=512"
  void set_criterion(const Text& objective, bool has_cold_cache);

  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool names_all() const;
  [[nodiscard]] bool names_a_file() const;
  [[nodiscard]] std::vector<std::string> files() const;
  [[nodiscard]] Precision first_precision() const;  // by default 32

  // One for each combination of the sizes.
  [[nodiscard]] std::vector<Shape> given_shapes() const;
  [[nodiscard]] Shape given_sizes() const { return given_shapes().front(); }

  // Each kernel in each precision that it has, in the catalogue's order. Both throw InputError.
  [[nodiscard]] std::vector<Problem> problems() const;
  [[nodiscard]] Problem problem() const;

  // Whether one of those problems has taken a given size.
  [[nodiscard]] bool sizes_any_of(const std::vector<Problem>& problems) const;
};

}  // namespace tuner::app
