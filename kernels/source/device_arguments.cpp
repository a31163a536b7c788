#include "kernels/source/device_arguments.hpp"

#include <fmt/core.h>

#include "kernels/source/dispatching.hpp"

namespace tuner::kernels::source {
namespace {

void set_argument(cl_kernel kernel, std::size_t index, const std::string& name, std::size_t bytes,
                  const void* value) {
  const auto status = clSetKernelArg(kernel, static_cast<cl_uint>(index), bytes, value);
  if (status == CL_SUCCESS) return;
  throw CandidateFailure(Status::launch_failed,
                         fmt::format("the kernel declares {} otherwise than the file does: {}",
                                     name, opencl::status_text(status)));
}

}  // namespace

DeviceArguments::DeviceArguments(const opencl::Queue& queue, const Specification& specification,
                                 const Inputs& inputs)
    : queue_(queue), specification_(specification) {
  for (const auto& [layout, data, guard, is_poisoned] : inputs) {
    const auto& argument = specification.arguments[slots_.size()];
    auto& slot = slots_.emplace_back(Slot{layout, is_poisoned});
    if (argument.memory == Argument::Memory::scalar) slot.scalar = data;
    if (argument.memory != Argument::Memory::vector) continue;
    slot.buffer.emplace(queue, bytes_of(data), guard);
    if (!argument.is_written) continue;
    slot.pristine = queue.allocate(data.size());
    queue.write(slot.pristine, 0, bytes_of(data));
  }
}

void DeviceArguments::size_memory(const Configuration& configuration, bool is_promoted) {
  const std::size_t factor = is_promoted ? 2 : 1;
  shared_bytes_ = factor * specification_.shared_bytes;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = specification_.arguments[i];
    if (argument.has_data()) continue;
    const auto bytes = factor * specification_.bytes(argument, configuration);
    if (argument.memory == Argument::Memory::local) slots_[i].local_bytes = bytes;
    if (argument.memory == Argument::Memory::scratch) slots_[i].scratch.emplace(queue_, bytes);
  }
}

void DeviceArguments::reset() const {
  for (const auto& slot : slots_) {
    if (slot.pristine) slot.buffer->restore();
    if (slot.scratch) slot.scratch->poison();
  }
}

Sample DeviceArguments::execute(opencl::Program& program,
                                const std::vector<Dispatch>& dispatches) const {
  for (const auto& slot : slots_) {
    if (slot.pristine)
      queue_.copy(slot.pristine.get(), slot.buffer->handle(), slot.buffer->original().size());
  }
  return launch_all(queue_, program, dispatches,
                    [this](cl_kernel kernel, const Dispatch& dispatch) { bind(kernel, dispatch); });
}

void DeviceArguments::bind(cl_kernel kernel, const Dispatch& dispatch) const {
  const auto given = dispatch.arguments.size();
  for (std::size_t i = 0; i < given; ++i) {
    if (const auto* number = std::get_if<std::int32_t>(&dispatch.arguments[i])) {
      set_argument(kernel, i, "the value of an expression", sizeof *number, number);
      continue;
    }
    const auto index = std::get<ArgumentIndex>(dispatch.arguments[i]).value;
    const auto& [argument, slot] = std::tie(specification_.arguments[index], slots_[index]);
    if (argument.memory == Argument::Memory::scalar) {
      set_argument(kernel, i, argument.name, slot.scalar.size(), slot.scalar.data());
    } else if (argument.memory == Argument::Memory::local) {
      set_argument(kernel, i, argument.name, slot.local_bytes, nullptr);
    } else {
      auto* const handle = slot.scratch ? slot.scratch->handle() : slot.buffer->handle();
      set_argument(kernel, i, argument.name, sizeof(cl_mem), static_cast<const void*>(&handle));
    }
  }
  if (shared_bytes_ == 0) return;
  cl_uint declared = 0;
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof declared, &declared, nullptr);
  if (declared > given) set_argument(kernel, given, "SharedMemory", shared_bytes_, nullptr);
}

void DeviceArguments::read_back() {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    auto& slot = slots_[i];
    if (slot.buffer) slot.buffer->collect();
    if (const auto side = slot.scratch ? slot.scratch->trespass() : std::nullopt)
      throw CandidateFailure(Status::wrong_result,
                             "wrote " + *side + " " + specification_.arguments[i].name);
  }
}

void DeviceArguments::require_bounds() const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& [argument, buffer] = std::tie(specification_.arguments[i], slots_[i].buffer);
    if (!buffer) continue;
    if (const auto side = buffer->trespass())
      throw CandidateFailure(Status::wrong_result, "wrote " + *side + " " + argument.name);
    if (!argument.is_written && !buffer->content_is_unchanged())
      throw CandidateFailure(Status::wrong_result,
                             "wrote over " + argument.name + ", which is ReadOnly");
  }
}

std::span<const std::byte> DeviceArguments::collected(std::size_t argument) const {
  return slots_[argument].buffer->collected();
}

std::span<const std::byte> DeviceArguments::poison(std::size_t argument) const {
  const auto& slot = slots_[argument];
  return slot.is_poisoned ? slot.buffer->original() : std::span<const std::byte>();
}

Output DeviceArguments::output(std::size_t argument) const {
  return {slots_[argument].layout, specification_.arguments[argument].comparison,
          collected(argument), poison(argument)};
}

bool DeviceArguments::is_unchanged(std::size_t argument) const {
  return slots_[argument].buffer->content_is_unchanged();
}

std::int64_t DeviceArguments::scratch_bytes() const {
  std::size_t bytes = 0;
  for (const auto& slot : slots_) bytes += slot.scratch ? slot.scratch->size() : 0;
  return static_cast<std::int64_t>(bytes);
}

}  // namespace tuner::kernels::source
