// Settles what a user's kernel must give, and which configuration the winner is measured against.
#pragma once

#include "kernels/kernel.hpp"
#include "kernels/spec/checks/check_plan.hpp"
#include "tuner/core/error.hpp"

namespace tuner::kernels::spec {

// Facts of the installation: "data", "kernel", "function", "default" or "first"; the same in
// sentences, with the tolerance; the vectors' sizes; and warnings, a line each.
inline constexpr const char* reference_fact = "reference";
inline constexpr const char* account_fact = "account";
inline constexpr const char* sizes_fact = "sizes";
inline constexpr const char* warnings_fact = "warnings";

// Present if the file's default configuration breaks a condition, so that another took its place.
// With named sizes it has a line for each at which that is so, which begins the causes of failures
// there.
inline constexpr const char* stand_in_fact = "stand-in";

// No configuration ran and was right.
class NoReference : public JobError {
 public:
  NoReference(const std::string& text, std::vector<Trial> tried)
      : JobError(text), failures(std::move(tried)) {}
  std::vector<Trial> failures;
};

// Leaves the expected outputs in the problem's attachments. Throws JobError if nothing gives any,
// or if they prove nothing.
Reference establish_reference(const ReferenceSearch& search);

// Of all sets of sizes, from that of each. The current parameters are the first one's.
Reference combined(const std::vector<Reference>& references, const std::vector<Shape>& sizes);

}  // namespace tuner::kernels::spec
