#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace tuner::kernels::clblast {

// Takes from a CLBlast program all kernels but those in `keep`, and the functions that only they
// call. What remains is compiled to the same code as before, in a fraction of the time.
std::string reduce_source(std::string_view source, const std::set<std::string>& keep);

// For each of these kernels, the lines that it depends on. Two kernels with the same lines compile
// to the same code, whatever else their programs hold.
std::map<std::string, std::string> lines_of_kernels(std::string_view source,
                                                    const std::set<std::string>& kernels);

}  // namespace tuner::kernels::clblast
