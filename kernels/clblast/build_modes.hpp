// How close a build is to what a user's program gets. The closer, the longer it takes.
#pragma once

#include <string>

namespace tuner::kernels::clblast {

inline const std::string reduced;                        // only the kernels that are launched
inline const std::string whole_source = "whole source";  // the unchanged source

// Also nothing between the library and the driver, so there are no events.
inline const std::string untouched = "untouched";

}  // namespace tuner::kernels::clblast
