// For a test that needs a part which a machine may lack. Tag it "[optional][PART]", and list it in
// tests/CMakeLists.txt: it then runs alone, and CTest reports it as skipped.
#pragma once

#include "tests/support/catch.hpp"

namespace tests {

inline bool has_skipped = false;

inline void skip(const std::string& reason) {
  WARN("skipped: " << reason);
  has_skipped = true;
}

}  // namespace tests
