// Changes to a kernel's source that keep its meaning, and so let a check see more.
#pragma once

#include <string>

namespace tuner::kernels::spec {

// With double in the place of float. Rounding then hides no term, however many there are.
std::string promoted_to_double(const std::string& source);

// Whether that can keep its meaning, as far as the names in it tell.
bool may_be_promoted(const std::string& source);

// Whether it takes the bits of a float for an integer's, or the reverse.
bool reinterprets_bits(const std::string& source);

// With the work-items of each group numbered from the other end. A CPU's driver runs them one after
// the other, so that a missing barrier does harm in only one of the two orders.
std::string with_work_items_reversed(const std::string& source);

// Whether its work-items share memory, and rely on no sub-groups.
bool is_worth_reversing(const std::string& source);

}  // namespace tuner::kernels::spec
