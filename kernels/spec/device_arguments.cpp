#include "kernels/spec/device_arguments.hpp"

#include <fmt/core.h>

#include "kernels/spec/dispatching.hpp"

namespace tuner::kernels::spec {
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
                                 Inputs inputs)
    : queue_(queue),
      specification_(specification),
      inputs_(std::move(inputs)),
      slots_(inputs_.size()) {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (specification.arguments[i].memory == Argument::Memory::vector)
      slots_[i].buffer.emplace(queue, bytes_of(inputs_[i].data), inputs_[i].guard);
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
    if (argument.memory == Argument::Memory::scratch) slots_[i].buffer.emplace(queue_, bytes);
  }
}

void DeviceArguments::reset() {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = specification_.arguments[i];
    if (argument.is_written) slots_[i].buffer->set_guards(inputs_[i].guard);
    if (argument.memory == Argument::Memory::scratch) slots_[i].buffer->poison();
  }
}

Sample DeviceArguments::execute(opencl::Program& program, const std::vector<Dispatch>& dispatches) {
  for (std::size_t i = 0; i < slots_.size() && has_run_; ++i) {
    if (!specification_.arguments[i].is_written) continue;
    auto& slot = slots_[i];
    if (!slot.pristine) {
      slot.pristine = queue_.allocate(slot.buffer->size());
      queue_.write(slot.pristine, 0, bytes_of(inputs_[i].data));
    }
    queue_.copy(slot.pristine.get(), slot.buffer->handle(), slot.buffer->size());
  }
  has_run_ = true;
  return launch(program, dispatches);
}

RunOutputs DeviceArguments::execute_on(Inputs other, opencl::Program& program,
                                       const std::vector<Dispatch>& dispatches) {
  reset();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (specification_.arguments[i].memory != Argument::Memory::vector) continue;
    slots_[i].buffer->write(0, bytes_of(other[i].data));
    slots_[i].buffer->set_guards(other[i].guard);
  }
  launch(program, dispatches);
  RunOutputs outputs;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = specification_.arguments[i];
    if (!argument.is_compared) continue;
    auto& [layout, data, guard, is_poisoned] = other[i];
    RunOutputs::Buffer output{layout, argument.comparison, {}, is_poisoned ? data : ""};
    output.content = std::move(data);
    slots_[i].buffer->read(0, writable_bytes_of(output.content));
    outputs.buffers.emplace(i, std::move(output));
  }
  return outputs;
}

Sample DeviceArguments::launch(opencl::Program& program,
                               const std::vector<Dispatch>& dispatches) const {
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
      set_argument(kernel, i, argument.name, inputs_[index].data.size(),
                   inputs_[index].data.data());
    } else if (argument.memory == Argument::Memory::local) {
      set_argument(kernel, i, argument.name, slot.local_bytes, nullptr);
    } else {
      auto* const handle = slot.buffer->handle();
      set_argument(kernel, i, argument.name, sizeof(cl_mem), static_cast<const void*>(&handle));
    }
  }
  if (shared_bytes_ == 0) return;
  cl_uint declared = 0;
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof declared, &declared, nullptr);
  if (declared > given) set_argument(kernel, given, "SharedMemory", shared_bytes_, nullptr);
}

void DeviceArguments::read_back() {
  stray_write_.reset();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = specification_.arguments[i];
    auto& slot = slots_[i];
    if (!slot.buffer) continue;
    if (argument.is_compared) {
      slot.collected.resize(slot.buffer->size());
      slot.buffer->read(0, writable_bytes_of(slot.collected));
    }
    if (stray_write_) continue;
    if (const auto side = slot.buffer->trespass()) {
      stray_write_ = "wrote " + *side + " " + argument.name;
    } else if (!argument.is_written && !slot.buffer->holds(bytes_of(inputs_[i].data))) {
      stray_write_ = "wrote over " + argument.name + ", which is ReadOnly";
    }
  }
}

void DeviceArguments::require_bounds() const {
  if (stray_write_) throw CandidateFailure(Status::wrong_result, *stray_write_);
}

std::span<const std::byte> DeviceArguments::poison(std::size_t argument) const {
  const auto& input = inputs_[argument];
  return input.is_poisoned ? bytes_of(input.data) : std::span<const std::byte>();
}

Output DeviceArguments::output(std::size_t argument) const {
  return {inputs_[argument].layout, specification_.arguments[argument].comparison,
          bytes_of(slots_[argument].collected), poison(argument)};
}

bool DeviceArguments::is_unchanged(std::size_t argument) const {
  return slots_[argument].collected == inputs_[argument].data;
}

std::int64_t DeviceArguments::scratch_bytes() const {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (specification_.arguments[i].memory == Argument::Memory::scratch)
      bytes += slots_[i].buffer->size();
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace tuner::kernels::spec
