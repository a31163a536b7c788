#include "kernels/spec/device_arguments.hpp"

#include "kernels/spec/launcher.hpp"

namespace tuner::kernels::spec {

DeviceArguments::DeviceArguments(const Backend& backend, const KernelSpec& spec, Inputs inputs)
    : backend_(backend), spec_(spec), inputs_(std::move(inputs)), slots_(inputs_.size()) {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = spec.arguments[i];
    auto& value = values_.emplace_back(KernelArgument{argument.name}).value;
    if (argument.memory == Argument::Memory::scalar) value = inputs_[i].data;
    if (argument.memory == Argument::Memory::vector)
      value =
          slots_[i].buffer.emplace(backend, bytes_of(inputs_[i].data), inputs_[i].guard).inner();
  }
  values_.push_back({"SharedMemory"});
}

void DeviceArguments::size_memory(const Configuration& configuration, bool is_promoted) {
  const std::size_t factor = is_promoted ? 2 : 1;
  values_.back().value = LocalMemory{factor * spec_.shared_bytes};
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = spec_.arguments[i];
    if (argument.has_data()) continue;
    const auto bytes = factor * spec_.bytes(argument, configuration);
    values_[i].value = LocalMemory{bytes};  // also lets go of the last scratch buffer
    if (argument.memory == Argument::Memory::scratch)
      values_[i].value = slots_[i].buffer.emplace(backend_, bytes).inner();
  }
}

void DeviceArguments::reset() {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = spec_.arguments[i];
    if (argument.is_written) slots_[i].buffer->set_guards(inputs_[i].guard);
    if (argument.memory == Argument::Memory::scratch) slots_[i].buffer->poison();
  }
}

void DeviceArguments::set_guards(std::size_t argument, std::span<const std::byte> pattern) {
  slots_[argument].buffer->set_guards(pattern);
}

Sample DeviceArguments::execute(const CompiledProgram& program,
                                const std::vector<Dispatch>& dispatches) {
  for (std::size_t i = 0; i < slots_.size() && has_run_; ++i) {
    if (!spec_.arguments[i].is_written) continue;
    auto& slot = slots_[i];
    if (!slot.pristine.handle) {
      slot.pristine = backend_.allocate(slot.buffer->size());
      backend_.write(slot.pristine, 0, bytes_of(inputs_[i].data));
    }
    backend_.copy(slot.pristine, slot.buffer->inner(), slot.buffer->size());
  }
  has_run_ = true;
  return launch_all(backend_, program, dispatches, values_);
}

RunOutputs DeviceArguments::execute_on(Inputs other, const CompiledProgram& program,
                                       const std::vector<Dispatch>& dispatches) {
  reset();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (spec_.arguments[i].memory == Argument::Memory::scalar) values_[i].value = other[i].data;
    if (spec_.arguments[i].memory != Argument::Memory::vector) continue;
    slots_[i].buffer->write(0, bytes_of(other[i].data));
    slots_[i].buffer->set_guards(other[i].guard);
  }
  launch_all(backend_, program, dispatches, values_);
  RunOutputs outputs;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = spec_.arguments[i];
    if (!argument.is_compared) continue;
    auto& [layout, data, guard, is_poisoned] = other[i];
    RunOutputs::Buffer output{layout, argument.comparison, {}, is_poisoned ? data : ""};
    output.is_unchanged = slots_[i].buffer->holds(bytes_of(data));
    output.content = std::move(data);
    if (!output.is_unchanged) slots_[i].buffer->read(0, writable_bytes_of(output.content));
    outputs.buffers.emplace(i, std::move(output));
  }
  return outputs;
}

void DeviceArguments::read_back() {
  stray_write_.reset();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = spec_.arguments[i];
    auto& slot = slots_[i];
    if (!slot.buffer) continue;
    if (argument.is_compared) {
      slot.collected.resize(slot.buffer->size());
      slot.buffer->read(0, writable_bytes_of(slot.collected));
    }
    if (stray_write_) continue;
    if (const auto side = slot.buffer->overrun()) {
      stray_write_ = "wrote " + *side + " " + argument.name;
    } else if (!argument.is_written && !slot.buffer->holds(bytes_of(inputs_[i].data))) {
      stray_write_ = "wrote over " + argument.name + ", which is ReadOnly";
    }
  }
}

void DeviceArguments::require_no_stray_write() const {
  if (stray_write_) throw CandidateFailure(Status::wrong_result, *stray_write_);
}

std::span<const std::byte> DeviceArguments::poison(std::size_t argument) const {
  const auto& input = inputs_[argument];
  return input.is_poisoned ? bytes_of(input.data) : std::span<const std::byte>();
}

Output DeviceArguments::output(std::size_t argument) const {
  return {inputs_[argument].layout, spec_.arguments[argument].comparison,
          bytes_of(slots_[argument].collected), poison(argument)};
}

bool DeviceArguments::is_unchanged(std::size_t argument) const {
  return slots_[argument].collected == inputs_[argument].data;
}

std::int64_t DeviceArguments::scratch_bytes() const {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (spec_.arguments[i].memory == Argument::Memory::scratch) bytes += slots_[i].buffer->size();
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace tuner::kernels::spec
