// The reference's outputs for one set of inputs, in a file that all workers map.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/spec/checks/expectation.hpp"

namespace tuner::kernels::spec {

// What a promoted run says of the plain one's bounds; see own_error.hpp.
enum class Accuracy : std::uint64_t { as_bounded, finer, coarser };

// What one buffer of the reference's holds.
struct Findings {
  std::uint64_t written = 0;     // scalars; 0 if it is as it was filled
  std::uint64_t not_finite = 0;  // among those
  std::uint64_t varies = 0;      // 1 if two finite ones differ
  double first = 0;              // of the finite ones
  Accuracy accuracy = Accuracy::as_bounded;
};

struct ExpectedOutput {
  std::string bytes;  // empty for an argument that is not compared
  std::vector<double> bounds;
  double allowance = 0;
  Findings findings;
};

// One for each argument. Throws std::runtime_error.
void keep_expected(const std::string& path, const std::vector<ExpectedOutput>& outputs);

class ExpectedOutputs {
 public:
  explicit ExpectedOutputs(const std::string& path);  // throws std::runtime_error

  [[nodiscard]] const Expectation& operator[](std::size_t argument) const {
    return expectations_.at(argument);
  }
  [[nodiscard]] const Findings& findings(std::size_t argument) const {
    return findings_.at(argument);
  }

 private:
  std::shared_ptr<void> mapping_;
  std::vector<Expectation> expectations_;
  std::vector<Findings> findings_;
};

}  // namespace tuner::kernels::spec
