#include "tools/preload/clblast/substitutes.hpp"

#include "tools/preload/clblast/messages.hpp"
#include "tools/preload/clblast/shortcut.hpp"

namespace tuner::preload {
namespace {

using kernels::clblast::ScratchLease;

constexpr std::array offsets{CallArgument::offset_a, CallArgument::offset_b,
                             CallArgument::offset_c};
constexpr std::array leadings{CallArgument::lda, CallArgument::ldb, CallArgument::ldc};

// The kernel is column-major, where a row-major product is that of the operands swapped.
cl_int set_argument(const KernelApi& api, cl_kernel kernel, cl_uint index,
                    const SubstituteLaunch::Argument& argument, const Caught& caught,
                    cl_mem scratch) {
  const auto set = [&](auto value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer's handle is a pointer
    return api.set_argument(kernel, index, sizeof value, static_cast<const void*>(&value));
  };
  const auto& [name, value] = argument;
  if (name.empty()) return set(value);
  if (name == "parts") return set(scratch);
  if (name == "alpha" || name == "beta") {
    const double factor = name == "alpha" ? caught.alpha : caught.beta;
    return caught.call.precision == 64 ? set(factor) : set(static_cast<float>(factor));
  }
  auto operand = static_cast<std::size_t>(name.back() - 'a');
  if (caught.call.is_row_major() && operand < 2) operand = 1 - operand;
  if (name.size() == 1) return set(caught.matrices.at(operand));
  return set(caught.call[(name.starts_with("ld") ? leadings : offsets).at(operand)]);
}

}  // namespace

cl_kernel Substitutes::kernel(cl_context context, cl_device_id device,
                              const std::string& definitions, const std::string& name) {
  const auto& api = library_.launching;
  auto& [program, kernels] = programs_[{context, device, definitions}];
  if (program == nullptr) {
    const auto source = definitions + source_;
    const char* text = source.c_str();
    program = api.create_program(context, 1, &text, nullptr, nullptr);
    api.build_program(program, 1, &device, "", nullptr, nullptr);
  }
  auto& made = kernels[name];
  if (made == nullptr) made = library_.create_kernel(program, name.c_str(), nullptr);
  return made;
}

void Substitutes::forget(cl_context context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(programs_, [&](const auto& entry) {
    const auto& [key, program] = entry;
    if (context != nullptr && std::get<cl_context>(key) != context) return false;
    for (const auto& [name, kernel] : program.kernels) library_.release_kernel(kernel);
    library_.launching.release_program(program.handle);
    return true;
  });
}

bool Substitutes::run(const Substitute& substitute, const Caught& caught, cl_device_id device) {
  const auto& memory = library_.memory;
  auto* const queue = *caught.queue;
  auto* const context = context_for_shortcut(library_, caught);
  if (context == nullptr) return false;

  const ScratchLease lease(memory, queue);
  cl_int status = CL_SUCCESS;
  cl_mem scratch = nullptr;
  if (substitute.scratch_bytes > 0) {
    scratch = ScratchLease::create_buffer(memory, context, CL_MEM_READ_WRITE,
                                          substitute.scratch_bytes, nullptr, &status);
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& launch : substitute.launches) {
    auto* const made = kernel(context, device, substitute.definitions, launch.kernel);
    for (cl_uint i = 0; i < launch.arguments.size() && status == CL_SUCCESS; ++i)
      status = set_argument(library_.launching, made, i, launch.arguments[i], caught, scratch);
    if (status != CL_SUCCESS) break;
    status = library_.launching.enqueue(
        queue, made, 3, nullptr, launch.global.data(), launch.local.data(), 0, nullptr,
        &launch == &substitute.launches.back() ? caught.event : nullptr);
  }
  if (scratch != nullptr) memory.release(scratch);
  if (status != CL_SUCCESS) complain(fmt::format("our gemm failed with status {}", status));
  return status == CL_SUCCESS;
}

}  // namespace tuner::preload
