#pragma once

#include <set>
#include <string>
#include <string_view>

namespace tuner::kernels::clblast {

// Takes from a CLBlast program all kernels but those in `keep`, and the functions that only they
// call. What remains is compiled to the same code as before, in a fraction of the time.
std::string reduce_source(std::string_view source, const std::set<std::string>& keep);

}  // namespace tuner::kernels::clblast
