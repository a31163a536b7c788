#include "tools/preload/clblast/native_launcher.hpp"

#include <algorithm>
#include <utility>

#include "tools/preload/clblast/messages.hpp"
#include "tuner/backend/opencl/binary_cache.hpp"

namespace tuner::preload {
namespace {

using kernels::clblast::ScratchLease;

cl_int set_argument(const KernelApi& api, cl_kernel kernel, cl_uint index,
                    const NativeCall::Argument& argument, const InterceptedCall& caught,
                    cl_mem scratch) {
  using Kind = NativeCall::Argument::Kind;
  const auto set = [&](auto value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer's handle is a pointer
    return api.set_argument(kernel, index, sizeof value, static_cast<const void*>(&value));
  };
  if (argument.kind == Kind::integer) return set(argument.value);
  if (argument.kind == Kind::scratch) return set(scratch);
  if (argument.kind == Kind::operand)
    return set(caught.operands().at(static_cast<std::size_t>(argument.value)));
  const double factor = argument.kind == Kind::alpha ? caught.alpha : caught.beta;
  return caught.call.precision == 64 ? set(factor) : set(static_cast<float>(factor));
}

}  // namespace

bool NativeLauncher::can_take(const NativeCall& call, const InterceptedCall& caught) const {
  return std::ranges::all_of(call.operands, [&](const NativeCall::Operand& operand) {
    std::size_t bytes = 0;
    library_.launching.buffer_info(caught.operands().at(operand.index), CL_MEM_SIZE, sizeof bytes,
                                   &bytes, nullptr);
    return std::cmp_less_equal(operand.least_bytes, bytes);
  });
}

cl_program NativeLauncher::build(const Place& place, const std::string& source) const {
  const auto& api = library_.launching;
  const auto& [context, device] = place;
  const auto identity = library_.identify(device);
  const auto binary =
      opencl::load_binary({identity.name, identity.platform_version, identity.driver, source});
  if (const auto size = binary.size(); size > 0) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    auto* const program = api.load_program(context, 1, &device, &size, &bytes, nullptr, nullptr);
    if (api.build_program(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS) return program;
    api.release_program(program);
  }
  const char* text = source.c_str();
  auto* const program = api.create_program(context, 1, &text, nullptr, nullptr);
  api.build_program(program, 1, &device, "", nullptr, nullptr);
  return program;
}

cl_kernel NativeLauncher::kernel(const Place& place, const NativeProgram& native,
                                 const std::string& name) {
  auto& [program, kernels] = programs_[place][native.recipe.definitions];
  if (program == nullptr) program = build(place, native.source);
  auto& made = kernels[name];
  if (made == nullptr) made = library_.create_kernel(program, name.c_str(), nullptr);
  return made;
}

void NativeLauncher::forget(cl_context context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(programs_, [&](const auto& entry) {
    if (context != nullptr && entry.first.first != context) return false;
    for (const auto& [definitions, program] : entry.second) {
      for (const auto& [name, kernel] : program.kernels) library_.release_kernel(kernel);
      library_.launching.release_program(program.handle);
    }
    return true;
  });
}

bool NativeLauncher::run(const NativeCall& call, const InterceptedCall& caught,
                         cl_device_id device) {
  const auto& memory = library_.memory;
  auto* const queue = *caught.queue;
  auto* const context = library_.context_if_in_order(*caught.queue);
  if (context == nullptr || !can_take(call, caught)) return false;

  const ScratchLease lease(memory, queue);
  cl_int status = CL_SUCCESS;
  cl_mem scratch = nullptr;
  if (call.scratch_bytes > 0) {
    scratch = ScratchLease::create_buffer(memory, context, CL_MEM_READ_WRITE, call.scratch_bytes,
                                          nullptr, &status);
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& launch : call.launches) {
    auto* const made = kernel({context, device}, *call.program, launch.kernel);
    for (cl_uint i = 0; i < launch.arguments.size() && status == CL_SUCCESS; ++i)
      status = set_argument(library_.launching, made, i, launch.arguments[i], caught, scratch);
    if (status != CL_SUCCESS) break;
    status =
        library_.launching.enqueue(queue, made, launch.grid.dimensions, nullptr,
                                   launch.grid.global.data(), launch.grid.local.data(), 0, nullptr,
                                   &launch == &call.launches.back() ? caught.event : nullptr);
  }
  if (scratch != nullptr) memory.release(scratch);
  if (status != CL_SUCCESS)
    complain(fmt::format("the native {} failed with status {}", caught.call.name(), status));
  return status == CL_SUCCESS;
}

}  // namespace tuner::preload
