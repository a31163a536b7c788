#include "tools/preload/clblast/shortcut.hpp"

#include <clblast_c.h>

#include <climits>
#include <utility>

namespace tuner::preload {
namespace {

bool fits(const Library& library, const Caught& caught) {
  using enum CallArgument;
  const auto& call = caught.call;
  const auto end = [&](CallArgument rows, CallArgument columns, bool is_transposed,
                       CallArgument offset, CallArgument leading) {
    if (call.is_row_major() == is_transposed) std::swap(rows, columns);
    return call[offset] + std::int64_t{call[rows] - 1} * call[leading] + call[columns];
  };
  const std::array ends{end(m, k, call[trans_a] != CLBlastTransposeNo, offset_a, lda),
                        end(k, n, call[trans_b] != CLBlastTransposeNo, offset_b, ldb),
                        end(m, n, false, offset_c, ldc)};
  for (std::size_t i = 0; i < ends.size(); ++i) {
    std::size_t bytes = 0;
    library.launching.buffer_info(caught.matrices.at(i), CL_MEM_SIZE, sizeof bytes, &bytes,
                                  nullptr);
    if (ends.at(i) >= INT_MAX || std::cmp_greater(ends.at(i) * call.precision / 8, bytes))
      return false;
  }
  return true;
}

}  // namespace

cl_context context_for_shortcut(const Library& library, const Caught& caught) {
  cl_command_queue_properties properties = 0;
  library.memory.queue_info(*caught.queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                            nullptr);
  const bool is_in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  return is_in_order && fits(library, caught) ? library.context_of(*caught.queue) : nullptr;
}

}  // namespace tuner::preload
