#include <utility>

#include "tools/preload/layer/hooks.hpp"
#include "tools/preload/layer/queues.hpp"

namespace tuner::layer {
namespace {

using preload::ActivityKind;

cl_int enqueue_tuned(const Launch& launch, const Kernel& kernel) {
  auto tuned = launch;
  tuned.local = nullptr;
  if (state->local_sizes)
    ignore_errors([&] { tuned.local = state->local_sizes->choose(launch, kernel); });
  return tuned.local != nullptr && tuned.enqueue() == CL_SUCCESS ? CL_SUCCESS : launch.enqueue();
}

// The event that the program is to have, with a reference for it.
cl_event event_for_program(Capture* capture, cl_event launched) {
  cl_event copied = nullptr;
  if (capture != nullptr) ignore_errors([&] { copied = capture->finish(launched); });
  next.clRetainEvent(launched);
  if (copied == nullptr) return launched;
  next.clRetainEvent(copied);
  const std::scoped_lock lock(state->mutex);
  state->launch_events[copied] = launched;
  return copied;
}

cl_int enqueue_traced(Launch launch, const Kernel& kernel) {
  auto& profiler = *state->profiler;
  profiler.collect();
  Activity* activity = nullptr;
  if (!ignore_errors([&] { activity = profiler.activity_of(launch, kernel); }))
    return launch.enqueue();
  const auto capture =
      state->capturer && activity != nullptr
          ? state->capturer->begin(launch, kernel, *activity, profiler.kernels_ns())
          : nullptr;
  if (capture) {
    launch.wait_count = static_cast<cl_uint>(capture->inputs_taken().size());
    launch.wait_list = capture->inputs_taken().data();
  }
  cl_event launched = nullptr;
  auto* const wanted = std::exchange(launch.event, &launched);
  const auto enqueued_ns = monotonic_ns();
  if (const auto status = enqueue_tuned(launch, kernel); status != CL_SUCCESS) {
    if (capture) capture->abandon();
    return status;
  }
  if (wanted != nullptr) {
    *wanted = event_for_program(capture.get(), launched);
  } else if (capture) {
    next.clReleaseEvent(event_for_program(capture.get(), launched));
  }
  profiler.add_command(activity, launch.queue, launched, enqueued_ns);
  return CL_SUCCESS;
}

template <typename... Arguments>
cl_int enqueue_kernel(Arguments... arguments) {
  const Launch launch{arguments...};
  std::shared_ptr<Kernel> kernel;
  if (!launch.is_well_formed() ||
      !ignore_errors([&] { kernel = state->kernels.at(launch.kernel); }))
    return launch.enqueue();
  return state->profiler ? enqueue_traced(launch, *kernel) : enqueue_tuned(launch, *kernel);
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* list,
                    cl_event* event) {
  const std::size_t one = 1;
  return enqueue_kernel(queue, kernel, 1U, nullptr, &one, &one, count, list, event);
}

template <auto function>
const char* transfer_name = nullptr;

template <auto function, typename Result, typename... Arguments>
Result enqueue_transfer(cl_command_queue queue, Arguments... arguments) {
  std::tuple given{queue, arguments...};
  cl_event event = nullptr;
  auto* const wanted = std::exchange(std::get<cl_event*>(given), &event);
  const auto enqueued_ns = monotonic_ns();
  const Result result = std::apply(next.*function, given);
  if (event == nullptr) return result;
  if (wanted != nullptr) next.clRetainEvent(*wanted = event);
  auto& profiler = *state->profiler;
  profiler.add_command(profiler.activity_of(ActivityKind::transfer, transfer_name<function>), queue,
                       event, enqueued_ns);
  profiler.collect();
  return result;
}

template <auto function>
void wrap_transfer(cl_icd_dispatch& table, const char* name) {
  transfer_name<function> = name;
  table.*function = enqueue_transfer<function>;
}

// For a function after which the program may know that commands have ended.
template <auto function, typename... Arguments>
cl_int then_collect(Arguments... arguments) {
  const auto status = (next.*function)(arguments...);
  state->profiler->collect();
  return status;
}

cl_event launch_behind(cl_event event) {
  const std::scoped_lock lock(state->mutex);
  const auto found = state->launch_events.find(event);
  return found == state->launch_events.end() ? event : found->second;
}

cl_int event_info(cl_event event, cl_event_info what, std::size_t size, void* value,
                  std::size_t* size_returned) {
  return then_collect<&cl_icd_dispatch::clGetEventInfo>(
      what == CL_EVENT_COMMAND_TYPE ? launch_behind(event) : event, what, size, value,
      size_returned);
}

cl_int event_time(cl_event event, cl_profiling_info what, std::size_t size, void* value,
                  std::size_t* size_returned) {
  bool is_hidden = false;
  ignore_errors([&] { is_hidden = hides_profiling(event); });
  return is_hidden
             ? CL_PROFILING_INFO_NOT_AVAILABLE
             : next.clGetEventProfilingInfo(launch_behind(event), what, size, value, size_returned);
}

}  // namespace

void wrap_commands(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  table.clEnqueueNDRangeKernel = enqueue_kernel;
  if (!state->profiler) return;
  wrap_queues(table);
  table.clEnqueueTask = enqueue_task;
  wrap_transfer<&Table::clEnqueueReadBuffer>(table, "clEnqueueReadBuffer");
  wrap_transfer<&Table::clEnqueueReadBufferRect>(table, "clEnqueueReadBufferRect");
  wrap_transfer<&Table::clEnqueueReadImage>(table, "clEnqueueReadImage");
  wrap_transfer<&Table::clEnqueueWriteBuffer>(table, "clEnqueueWriteBuffer");
  wrap_transfer<&Table::clEnqueueWriteBufferRect>(table, "clEnqueueWriteBufferRect");
  wrap_transfer<&Table::clEnqueueWriteImage>(table, "clEnqueueWriteImage");
  wrap_transfer<&Table::clEnqueueCopyBuffer>(table, "clEnqueueCopyBuffer");
  wrap_transfer<&Table::clEnqueueCopyBufferRect>(table, "clEnqueueCopyBufferRect");
  wrap_transfer<&Table::clEnqueueCopyImage>(table, "clEnqueueCopyImage");
  wrap_transfer<&Table::clEnqueueCopyBufferToImage>(table, "clEnqueueCopyBufferToImage");
  wrap_transfer<&Table::clEnqueueCopyImageToBuffer>(table, "clEnqueueCopyImageToBuffer");
  wrap_transfer<&Table::clEnqueueFillBuffer>(table, "clEnqueueFillBuffer");
  wrap_transfer<&Table::clEnqueueFillImage>(table, "clEnqueueFillImage");
  wrap_transfer<&Table::clEnqueueMapBuffer>(table, "clEnqueueMapBuffer");
  wrap_transfer<&Table::clEnqueueMapImage>(table, "clEnqueueMapImage");
  wrap_transfer<&Table::clEnqueueUnmapMemObject>(table, "clEnqueueUnmapMemObject");
  wrap_transfer<&Table::clEnqueueSVMMemcpy>(table, "clEnqueueSVMMemcpy");
  wrap_transfer<&Table::clEnqueueSVMMap>(table, "clEnqueueSVMMap");
  wrap_transfer<&Table::clEnqueueSVMUnmap>(table, "clEnqueueSVMUnmap");
  table.clFinish = then_collect<&Table::clFinish>;
  table.clWaitForEvents = then_collect<&Table::clWaitForEvents>;
  table.clReleaseCommandQueue = then_collect<&Table::clReleaseCommandQueue>;
  table.clReleaseContext = then_collect<&Table::clReleaseContext>;
  table.clGetEventInfo = event_info;
  table.clGetEventProfilingInfo = event_time;
}

}  // namespace tuner::layer
