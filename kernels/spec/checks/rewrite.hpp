// Changes to a kernel's source that keep its meaning, and so let a check see more.
#pragma once

#include <string>

#include "tuner/core/device.hpp"

namespace tuner::kernels::spec {

// With double in the place of float. Rounding then hides no term, however many there are.
std::string promoted_to_double(const std::string& source, Language language);
std::string promoted_instance(const std::string& kernel_name);  // "scale<double>"

// Whether that can keep its meaning, as far as the names in it tell.
bool may_be_promoted(const std::string& source);

// Whether it names float, or a vector of it.
bool mentions_float(const std::string& source);

// Whether it has a literal such as 0.33333333f. That stays as coarse as a float when it is
// promoted, so right variants may differ by it.
bool has_rounded_literal(const std::string& source);

// Whether it swaps the bits of reals as integers, as an atomic sum of floats does.
bool exchanges_reals_atomically(const std::string& source);

// With the work-items of each group numbered from the other end. A CPU's driver runs them one after
// the other, so that a missing barrier does harm in only one of the two orders.
std::string with_work_items_reversed(const std::string& source);

// Whether its work-items share memory, so that a barrier could be missing.
bool is_worth_reversing(const std::string& source);

// Whether it calls no built-in function that would still see the work-items in their true order.
bool may_be_reversed(const std::string& source);

}  // namespace tuner::kernels::spec
