// Builds, runs and checks a user's kernel, from its problem's attachments.
#pragma once

#include <memory>

#include "tuner/problem.hpp"
#include "tuner/workload.hpp"

namespace tuner::opencl {
class Queue;
}

namespace tuner::kernels::source {

// Under this shape the output is not judged but kept, as what all others must give. It comes from
// the reference kernel, if there is one.
inline const Shape as_reference{{"role", "reference"}};

std::unique_ptr<Workload> make_workload(const Problem& problem, const opencl::Queue& queue);

}  // namespace tuner::kernels::source
