// A call as the cells of a trace, which are also the keys of a workload's shapes.
#pragma once

#include <string>
#include <vector>

#include "tools/preload/call.hpp"
#include "tuner/core/value.hpp"

namespace tuner::app {

// With its `routine`, and without the fields that it does not have.
Shape shape_of(const preload::Call& call);
preload::Call call_of(const Shape& shape, int precision);

// One value of an option, such as the layout.
struct Spelling {
  int number;                       // in the BLAS
  std::string word;                 // ours
  std::vector<std::string> others;  // that people write, in lower case and without punctuation
};

// Empty for a column of numbers.
const std::vector<Spelling>& spellings(std::string_view column);

}  // namespace tuner::app
