#include "kernels/spec/device_arguments.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/spec/executor.hpp"
#include "kernels/spec/launcher.hpp"

namespace tuner::kernels::spec {
namespace {

// Queued runs hide a launch's latency and find their data in the cache. That saves less than this.
bool has_skipped_work(double queued_ms, double single_ms) {
  return queued_ms < 0.8 * single_ms - 0.01;
}

// Scratch memory starts with numbers like those beyond a buffer, since NaN hides in fmax and fmin.
std::byte filling_like(const HostArgument& host, std::size_t argument) {
  const auto& type = host.layout.members.front().type;
  const bool is_nan = type.kind != ElementType::Kind::integer && host.guard == type.guard(argument);
  return is_nan ? nan_byte : host.guard.back();
}

}  // namespace

DeviceArguments::DeviceArguments(const Backend& backend, const KernelSpec& spec, Inputs inputs)
    : backend_(backend), spec_(spec), inputs_(std::move(inputs)), slots_(inputs_.size()) {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    values_.push_back({spec.arguments[i].name, spec.arguments[i].sampler});
    put(i, inputs_[i]);
  }
  values_.push_back({"SharedMemory"});
}

void DeviceArguments::put(std::size_t argument, const HostArgument& host) {
  const auto& given = spec_.arguments[argument];
  auto& slot = slots_[argument];
  auto& value = values_[argument].value;
  if (slot.type) slot.data = converted(host.data, given.type, *slot.type);
  if (given.memory == Argument::Memory::scalar && given.own_values.empty())
    value = slot.type ? slot.data : host.data;
  if (given.memory == Argument::Memory::scratch) slot.filling = filling_like(host, argument);
  if (given.memory != Argument::Memory::vector) return;
  const auto data = data_for(argument, host);
  if (given.image && !slot.image) value = slot.image.emplace(backend_, *given.image).inner();
  if (slot.image || slot.buffer) {
    slot.image ? slot.image->write(data) : slot.buffer->write(0, data);
    set_guards(argument, host.guard);
  } else {
    value = slot.buffer.emplace(backend_, data, guard_for(argument, host.guard)).inner();
  }
}

void DeviceArguments::put_all(const Inputs& inputs) {
  for (std::size_t i = 0; i < slots_.size(); ++i) put(i, inputs[i]);
}

std::span<const std::byte> DeviceArguments::data_for(std::size_t argument,
                                                     const HostArgument& host) const {
  return bytes_of(slots_[argument].type ? slots_[argument].data : host.data);
}

std::vector<std::byte> DeviceArguments::guard_for(std::size_t argument,
                                                  std::span<const std::byte> pattern) const {
  const auto& type = slots_[argument].type;
  const auto& given = spec_.arguments[argument].type;
  if (!type) return {pattern.begin(), pattern.end()};
  if (std::isnan(given.read(pattern.data()))) return type->guard(argument);
  const auto other =
      converted({reinterpret_cast<const char*>(pattern.data()), pattern.size()}, given, *type);
  return {bytes_of(other).begin(), bytes_of(other).end()};
}

// In the inputs' type. A number that is as it was put gets its old bits, since they may be poison.
void DeviceArguments::fetch(std::size_t argument, const HostArgument& before,
                            std::string& content) const {
  const auto& slot = slots_[argument];
  content.resize(data_for(argument, before).size());
  slot.image ? slot.image->read(writable_bytes_of(content))
             : slot.buffer->read(0, writable_bytes_of(content));
  if (!slot.type) return;
  const auto& given = spec_.arguments[argument].type;
  const auto stored = std::exchange(content, converted(content, *slot.type, given));
  const auto width = slot.type->scalar_bytes;
  for (std::size_t i = 0; i < stored.size() / width; ++i) {
    if (stored.compare(i * width, width, slot.data, i * width, width) == 0)
      before.data.copy(&content[i * given.scalar_bytes], given.scalar_bytes,
                       i * given.scalar_bytes);
  }
}

void DeviceArguments::adapt(const Configuration& configuration, bool is_promoted) {
  const std::size_t factor = is_promoted ? 2 : 1;
  fastest_ms_ = HUGE_VAL;
  must_refill_scratch_ = false;
  values_.back().value = LocalMemory{factor * spec_.shared_bytes(configuration)};
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = spec_.arguments[i];
    const auto type = spec_.type(argument, configuration);
    if (argument.has_data() &&
        type.scalar_name() != slots_[i].type.value_or(argument.type).scalar_name()) {
      slots_[i].buffer.reset();
      slots_[i].pristine = {};
      slots_[i].type =
          type.scalar_name() != argument.type.scalar_name() ? std::optional(type) : std::nullopt;
      put(i, inputs_[i]);
    }
    if (!argument.own_values.empty()) {
      const auto own = spec_.own_value(argument, configuration);
      values_[i].value =
          is_promoted && type.is<float>() ? converted(own, type, {type.kind, sizeof(double)}) : own;
    }
    if (!argument.has_only_size()) continue;
    const auto bytes = factor * spec_.bytes(argument, configuration);
    values_[i].value = LocalMemory{bytes};  // also lets go of the last scratch buffer
    if (argument.memory == Argument::Memory::scratch)
      values_[i].value = slots_[i].buffer.emplace(backend_, bytes).inner();
  }
}

void DeviceArguments::reset() {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = spec_.arguments[i];
    if (argument.is_written) set_guards(i, inputs_[i].guard);
    if (argument.memory == Argument::Memory::scratch) slots_[i].buffer->restore_guards();
  }
  refill_scratch();
}

void DeviceArguments::set_guards(std::size_t argument, std::span<const std::byte> pattern) {
  auto& slot = slots_[argument];
  slot.image ? slot.image->set_guards(pattern)
             : slot.buffer->set_guards(guard_for(argument, pattern));
}

void DeviceArguments::restore(std::size_t argument) {
  auto& slot = slots_[argument];
  if (slot.image) return slot.image->write(data_for(argument, inputs_[argument]));
  if (!slot.pristine.handle) {
    slot.pristine = backend_.allocate(slot.buffer->size());
    backend_.write(slot.pristine, 0, data_for(argument, inputs_[argument]));
  }
  backend_.copy(slot.pristine, slot.buffer->inner(), slot.buffer->size());
}

Sample DeviceArguments::launch(const CompiledProgram& program,
                               const std::vector<Dispatch>& dispatches) const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (const auto& symbol = spec_.arguments[i].symbol; !symbol.empty())
      backend_.set_symbol(program, symbol, slots_[i].buffer->inner(), slots_[i].buffer->size());
  }
  return launch_all(backend_, program, dispatches, values_);
}

void DeviceArguments::refill_scratch() const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (spec_.arguments[i].memory == Argument::Memory::scratch)
      slots_[i].buffer->fill(slots_[i].filling);
  }
}

Sample DeviceArguments::execute(const CompiledProgram& program,
                                const std::vector<Dispatch>& dispatches) {
  if (std::exchange(has_run_, true)) {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (spec_.arguments[i].is_written) restore(i);
    }
    refill_scratch();
  }
  const auto sample = launch(program, dispatches);
  fastest_ms_ = std::min(fastest_ms_, sample.device_ms);
  return sample;
}

Sample DeviceArguments::execute_after(const Inputs& other, const CompiledProgram& program,
                                      const std::vector<Dispatch>& dispatches) {
  put_all(other);
  launch(program, dispatches);
  put_all(inputs_);
  has_run_ = true;
  return launch(program, dispatches);
}

void DeviceArguments::repeat(const CompiledProgram& program,
                             const std::vector<Dispatch>& dispatches, int count,
                             const std::string& restored) {
  const int queued = must_refill_scratch_ || restored.find('1') != std::string::npos ? 1 : count;
  std::vector<Dispatch> batch;
  for (int run = 0; run < queued; ++run)
    batch.insert(batch.end(), dispatches.begin(), dispatches.end());
  for (int run = 0; run < count; run += queued) {
    for (std::size_t i = 0; i < restored.size(); ++i) {
      if (restored[i] == '1') restore(i);
    }
    if (must_refill_scratch_) refill_scratch();
    const double each_ms = launch(program, batch).device_ms / queued;
    if (scratch_bytes() > 0 && has_skipped_work(each_ms, fastest_ms_)) must_refill_scratch_ = true;
  }
}

RunOutputs DeviceArguments::execute_on(Inputs other, const CompiledProgram& program,
                                       const std::vector<Dispatch>& dispatches,
                                       const WithDevice& with_device) {
  reset();
  put_all(other);
  refill_scratch();
  with_device([&] { launch(program, dispatches); });
  RunOutputs outputs;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = spec_.arguments[i];
    if (!argument.is_compared) continue;
    auto& host = other[i];
    RunOutputs::Buffer output{
        host.layout, argument.comparison, {}, host.is_poisoned ? host.data : ""};
    output.is_unchanged = slots_[i].holds(data_for(i, host));
    if (output.is_unchanged) {
      output.content = std::move(host.data);
    } else {
      fetch(i, host, output.content);
    }
    outputs.buffers.emplace(i, std::move(output));
  }
  return outputs;
}

void DeviceArguments::read_back() {
  stray_write_.reset();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& argument = spec_.arguments[i];
    auto& slot = slots_[i];
    if (!slot.buffer && !slot.image) continue;
    if (argument.is_compared) fetch(i, inputs_[i], slot.collected);
    if (stray_write_) continue;
    if (const auto side = slot.image ? slot.image->overrun() : slot.buffer->overrun()) {
      stray_write_ = stray_write_cause + *side + " " + argument.name;
    } else if (!argument.is_written && !slot.holds(data_for(i, inputs_[i]))) {
      stray_write_ = stray_write_cause + "over " + argument.name + ", which is ReadOnly";
    }
  }
}

std::size_t DeviceArguments::local_bytes(const Dispatch& dispatch) const {
  std::size_t bytes = 0;
  for (const auto& argument : dispatch.arguments) {
    const auto* index = std::get_if<ArgumentIndex>(&argument);
    if (const auto* local =
            index != nullptr ? std::get_if<LocalMemory>(&values_[index->value].value) : nullptr)
      bytes += local->bytes;
  }
  return bytes;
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
