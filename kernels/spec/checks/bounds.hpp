// How far each number of a right candidate's output may be from the reference's.
//
// The unit is what one rounding does to it: a rounding of the number itself, and of the inputs that
// it comes from, which is measured. That covers terms that cancel. A sum in another order is off by
// many such units, so they are multiplied by what the worst order gives for that many terms.
// docs/checks.md has the formulas.
#pragma once

#include <vector>

#include "kernels/spec/checks/expectation.hpp"
#include "kernels/spec/checks/inputs.hpp"

namespace tuner::kernels::spec {

// That many bits of evidence leave one chance in 65,000 that sums which round are taken for exact.
inline constexpr double enough_evidence = 16;

// `nudged` are the reference's outputs for the same inputs, changed in their last bits. Integers
// get 0, and what the reference has not written gets infinity.
std::vector<double> rounding_bounds(const Output& output, const std::vector<Output>& nudged,
                                    const InputTraits& inputs);

// For a run in double precision: far less than a float's rounding, plus the effect of that on the
// scalars, which `other_scalars` shows if there are any. Where right variants may differ by rounded
// constants, it is a few of a float's roundings. Integers are not compared.
std::vector<double> promoted_bounds(const Output& output, const std::vector<Output>& nudged,
                                    const std::vector<Output>& other_scalars,
                                    bool has_rounded_constants);

// For each member, over a sample of the values that are finite and not 0.
std::vector<double> medians(const std::vector<double>& values, std::size_t members);

// For a run on whole numbers: less than any term, if the output is whole too. Integers are not
// compared, since ties abound on such inputs.
std::vector<double> exact_bounds(const Output& output);

// How unlikely it is that rounded results are all whole by chance, in bits. It is 0 if one is not.
double evidence_of_exactness(const Output& output);

// Gives the members that the file's tolerance is for its bounds instead; or, unless `replaces`,
// only where they are wider. Returns the allowance of the Expectation.
double apply_tolerance(const Tolerance& tolerance, const Output& output, bool replaces,
                       std::vector<double>& bounds);

void leave_out_not_finite(const Output& output, std::vector<double>& bounds);

}  // namespace tuner::kernels::spec
