// Settles what a user's kernel must give, and which configuration the winner is measured against.
#pragma once

#include "kernels/source/specification.hpp"
#include "tuner/runner.hpp"

namespace tuner::kernels::source {

// Facts of the installation: "data", "kernel", "default" or "first"; and the same in sentences.
inline constexpr const char* reference_fact = "reference";
inline constexpr const char* account_fact = "account";

struct ReferenceSearch {
  const Specification& specification;
  const Problem& problem;
  const Space& space;
  Runner& runner;
  Limits limits;
};

// Leaves the expected outputs in the problem's attachments. Throws JobError if nothing gives any.
Installation establish_reference(const ReferenceSearch& search);

}  // namespace tuner::kernels::source
