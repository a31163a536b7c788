#include "tools/preload/clblast/recording.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <span>
#include <utility>

#include "tools/preload/clblast/kept_kernels.hpp"

namespace tuner::preload {
namespace {

const Library* overheard = nullptr;
thread_local Recorder* recorder = nullptr;

std::size_t bytes_in(const Library& library, cl_mem buffer) {
  std::size_t bytes = 0;
  if (buffer != nullptr)
    library.launching.buffer_info(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
  return bytes;
}

}  // namespace

// The queue is in order, so no launch needs to wait for another's event.
bool Recording::play(const Library& library, const InterceptedCall& caught) const {
  const auto operands = caught.operands();
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (bytes_in(library, operands[i]) < operand_bytes_[i]) return false;
  }
  const auto& memory = library.memory;
  const auto& api = library.launching;
  const kernels::clblast::ScratchLease lease(memory, *caught.queue);
  cl_int status = CL_SUCCESS;
  std::vector buffers(operands.begin(), operands.end());
  for (const auto bytes : scratch_bytes_) {
    if (status != CL_SUCCESS) break;
    buffers.push_back(kernels::clblast::ScratchLease::create_buffer(
        memory, context_, CL_MEM_READ_WRITE, bytes, nullptr, &status));
  }
  for (const auto& launch : launches_) {
    for (const auto& [index, value, buffer] : launch.arguments) {
      if (status != CL_SUCCESS) break;
      const void* held = buffer ? static_cast<const void*>(&buffers.at(*buffer)) : value.data();
      status = api.set_argument(launch.kernel.get(), index, value.size(), held);
    }
    if (status != CL_SUCCESS) break;
    status =
        api.enqueue(*caught.queue, launch.kernel.get(), static_cast<cl_uint>(launch.global.size()),
                    nullptr, launch.global.data(), launch.local.data(), 0, nullptr,
                    &launch == &launches_.back() ? caught.event : nullptr);
  }
  for (auto* const scratch : std::span(buffers).subspan(operands.size())) {
    if (scratch != nullptr) memory.release(scratch);
  }
  return status == CL_SUCCESS;
}

template <typename... Parameters>
struct Recorder::OtherCommand<cl_int(Parameters...)> {
  static inline void* real = nullptr;

  static cl_int call(Parameters... arguments) {
    if (recorder != nullptr) recorder->is_spoilt_ = true;
    return reinterpret_cast<decltype(&call)>(real)(arguments...);
  }

  static std::pair<void**, void*> hook() { return {&real, reinterpret_cast<void*>(call)}; }
};

// Nothing is recorded of a library that can enqueue a command which we would not hear.
void Recorder::prepare(const Library& library) {
  const std::map<std::string, std::pair<void**, void*>> others{
      {"clEnqueueCopyBuffer", OtherCommand<decltype(clEnqueueCopyBuffer)>::hook()},
      {"clEnqueueReadBuffer", OtherCommand<decltype(clEnqueueReadBuffer)>::hook()},
      {"clEnqueueWriteBuffer", OtherCommand<decltype(clEnqueueWriteBuffer)>::hook()}};
  for (const auto& name : library.imports()) {
    if (!name.starts_with("clEnqueue") || name == "clEnqueueNDRangeKernel") continue;
    if (!others.contains(name)) return;
    const auto [real, hook] = others.at(name);
    *real = library.address_of(name.c_str());
    library.divert(name.c_str(), hook);
  }
  overheard = &library;
  library.divert("clSetKernelArg", reinterpret_cast<void*>(set_argument));
  library.divert("clEnqueueNDRangeKernel", reinterpret_cast<void*>(enqueue));
}

Recorder::Recorder(const Library& library, const InterceptedCall& caught, cl_context context)
    : scalars_{caught.alpha, caught.beta} {
  for (auto* const buffer : caught.operands()) {
    buffers_.push_back(buffer);
    recording_.operand_bytes_.push_back(bytes_in(library, buffer));
  }
  recording_.context_ = context;
  recorder = this;
}

Recorder::~Recorder() { recorder = nullptr; }

std::optional<Recording> Recorder::finish() {
  if (is_spoilt_ || recording_.launches_.empty()) return std::nullopt;
  return std::move(recording_);
}

void Recorder::note_buffer(cl_mem buffer, cl_mem_flags flags, std::size_t bytes) {
  if (recorder == nullptr) return;
  recorder->is_spoilt_ |= buffer == nullptr || flags != CL_MEM_READ_WRITE;
  recorder->buffers_.push_back(buffer);
  recorder->recording_.scratch_bytes_.push_back(bytes);
}

cl_int Recorder::set_argument(cl_kernel kernel, cl_uint index, std::size_t size,
                              const void* value) {
  if (recorder != nullptr) recorder->note_argument(kernel, index, size, value);
  return overheard->launching.set_argument(kernel, index, size, value);
}

cl_int Recorder::enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                         const std::size_t* offset, const std::size_t* global,
                         const std::size_t* local, cl_uint waits, const cl_event* wait_list,
                         cl_event* event) {
  if (recorder != nullptr) {
    recorder->is_spoilt_ |= offset != nullptr || local == nullptr;
    recorder->note_launch(kernel, dimensions, global, local);
  }
  return overheard->launching.enqueue(queue, kernel, dimensions, offset, global, local, waits,
                                      wait_list, event);
}

void Recorder::note_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  is_spoilt_ |= value == nullptr || (!arguments_.empty() && kernel != next_kernel_);
  next_kernel_ = kernel;
  if (is_spoilt_) return;
  const auto* const bytes = static_cast<const std::byte*>(value);
  auto& argument =
      arguments_.emplace_back(Recording::Argument{.index = index, .value = {bytes, bytes + size}});
  if (size != sizeof(cl_mem)) return;
  cl_mem handle = nullptr;
  std::memcpy(static_cast<void*>(&handle), value, size);
  const auto found = std::ranges::find(buffers_, handle);
  if (handle == nullptr || found == buffers_.end()) return;
  argument.buffer = found - buffers_.begin();
  // A scalar with the very bits of a handle would be taken for that buffer.
  for (const double scalar : scalars_)
    is_spoilt_ |= std::bit_cast<std::uint64_t>(scalar) == reinterpret_cast<std::uintptr_t>(handle);
}

void Recorder::note_launch(cl_kernel kernel, cl_uint dimensions, const std::size_t* global,
                           const std::size_t* local) {
  const auto* const kept = KeptKernels::find(kernel);
  is_spoilt_ |= kept == nullptr || kernel != next_kernel_;
  if (is_spoilt_) return;
  auto* const own = overheard->create_kernel(kept->program, kept->name.c_str(), nullptr);
  is_spoilt_ = own == nullptr;
  recording_.launches_.push_back({{own, overheard->release_kernel},
                                  std::exchange(arguments_, {}),
                                  {global, global + dimensions},
                                  {local, local + dimensions}});
}

}  // namespace tuner::preload
