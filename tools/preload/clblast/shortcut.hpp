// What a Gemm call must be like for us to launch its kernels without the library.
#pragma once

#include "tools/preload/clblast/intercept.hpp"
#include "tools/preload/clblast/library.hpp"

namespace tuner::preload {

// The queue's context. Null if the queue is out of order or an operand does not fit its buffer.
// That the sizes and leading dimensions are legal, only the library can tell.
cl_context context_for_shortcut(const Library& library, const Caught& caught);

}  // namespace tuner::preload
