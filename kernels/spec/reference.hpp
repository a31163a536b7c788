// Settles what a user's kernel must give, and which configuration the winner is measured against.
#pragma once

#include "kernels/spec/check_plan.hpp"

namespace tuner::kernels::spec {

// Facts of the installation: "data", "kernel", "default" or "first"; the same in sentences, with
// the tolerance; the vectors' sizes; and warnings, a line each.
inline constexpr const char* reference_fact = "reference";
inline constexpr const char* account_fact = "account";
inline constexpr const char* sizes_fact = "sizes";
inline constexpr const char* warnings_fact = "warnings";

struct Reference {
  Installation installation;
  std::shared_ptr<const CheckPlan> checks;
};

// Leaves the expected outputs in the problem's attachments. Throws JobError if nothing gives any,
// or if they prove nothing.
Reference establish_reference(const ReferenceSearch& search);

}  // namespace tuner::kernels::spec
