#include "tools/preload/layer/capture.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "kernels/spec/program_text.hpp"
#include "kernels/spec/reach.hpp"
#include "tuner/core/files.hpp"

namespace tuner::layer {
namespace {

using Json = nlohmann::json;

// It is not known at a key's first launch whether it will be heavy. So half of each limit is kept
// for keys that prove to be.
constexpr std::uint64_t most_captured_bytes = 2'000'000'000;
constexpr std::uint64_t most_captures = 200;
constexpr std::uint64_t heavy_is_one_in = 20;

class NoRoom : public std::runtime_error {
 public:
  NoRoom() : std::runtime_error("the captures would pass their limit of size or number") {}
};

template <typename Handle>
Handle handle_in(const Kernel::Argument& argument) {
  Handle handle = nullptr;
  argument.bytes.copy(reinterpret_cast<char*>(&handle), sizeof(void*));
  if (handle == nullptr) throw std::runtime_error("an argument is a null pointer");
  return handle;
}

// Drivers tell a kernel's arguments only if it was built with a certain option, so the kernel here
// is one of our own.
class ArgumentList {
 public:
  ArgumentList(cl_kernel described, const Kernel& kernel) : described_(described) {
    const auto count =
        query<cl_uint>(next.clGetKernelInfo, described, cl_kernel_info{CL_KERNEL_NUM_ARGS});
    for (cl_uint i = 0; i < count; ++i) {
      if (i >= kernel.arguments.size() || kernel.arguments[i].size == 0)
        throw std::runtime_error("an argument is shared virtual memory, or is not set");
      add(i, kernel.arguments[i]);
    }
    for (const auto& one : saved) {
      for (const auto& other : saved) {
        if (&one != &other && one.may_be_written && one.memory.overlaps(other.memory))
          throw std::runtime_error(one.name + " and " + other.name + " overlap in part");
      }
    }
  }

  Json entries = Json::array();
  std::vector<Capture::Saved> saved;

 private:
  template <typename Result>
  [[nodiscard]] Result info(cl_uint index, cl_kernel_arg_info what) const {
    return query<Result>(next.clGetKernelArgInfo, described_, index, what);
  }

  void add(cl_uint index, const Kernel::Argument& argument) {
    const auto type = query_text(next.clGetKernelArgInfo, described_, index,
                                 cl_kernel_arg_info{CL_KERNEL_ARG_TYPE_NAME});
    const auto space =
        info<cl_kernel_arg_address_qualifier>(index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const auto qualifiers = info<cl_kernel_arg_type_qualifier>(index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    Json entry{{"name", query_text(next.clGetKernelArgInfo, described_, index,
                                   cl_kernel_arg_info{CL_KERNEL_ARG_NAME})},
               {"type", type},
               {"bytes", argument.size}};
    if ((qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0 || type == "queue_t")
      throw std::runtime_error("an argument is a pipe or a queue");
    if (type == "sampler_t") {
      add_sampler(handle_in<cl_sampler>(argument), entry);
    } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
      entry["kind"] = "local";
    } else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE && !type.starts_with("image")) {
      entry.update(
          {{"kind", "value"},
           {"value", std::vector<std::uint8_t>(argument.bytes.begin(), argument.bytes.end())}});
    } else {
      const bool is_read_only =
          space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
          (type.starts_with("image") &&
           info<cl_kernel_arg_access_qualifier>(index, CL_KERNEL_ARG_ACCESS_QUALIFIER) ==
               CL_KERNEL_ARG_ACCESS_READ_ONLY);
      entry["is_const"] = is_read_only || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
      add_memory(Memory(handle_in<cl_mem>(argument)), entry);
    }
    entries.push_back(std::move(entry));
  }

  static void add_sampler(cl_sampler sampler, Json& entry) {
    const auto setting = [&](cl_sampler_info what) {
      return query<cl_uint>(next.clGetSamplerInfo, sampler, what);
    };
    entry.update({{"kind", "sampler"},
                  {"addressing", setting(CL_SAMPLER_ADDRESSING_MODE)},
                  {"filter", setting(CL_SAMPLER_FILTER_MODE)},
                  {"is_normalized", setting(CL_SAMPLER_NORMALIZED_COORDS) != 0}});
  }

  void add_memory(const Memory& memory, Json& entry) {
    entry.update({{"kind", memory.is_image() ? "image" : "buffer"}, {"bytes", memory.bytes}});
    if (memory.is_image()) {
      const auto format = query<cl_image_format>(next.clGetImageInfo, memory.handle,
                                                 cl_image_info{CL_IMAGE_FORMAT});
      entry.update({{"region", memory.region},
                    {"order", format.image_channel_order},
                    {"channel", format.image_channel_data_type}});
    }
    auto same = std::ranges::find_if(
        saved, [&](const Capture::Saved& each) { return each.memory.is_same_as(memory); });
    if (same == saved.end()) same = saved.insert(same, {memory, entry["name"]});
    same->may_be_written |= !entry["is_const"].get<bool>();
    entry["memory"] = same->name;
  }

  cl_kernel described_;
};

// The program may yet cancel such a launch, and PoCL aborts if copies then depend on it.
bool awaits_user_event(const Launch& launch) {
  return std::ranges::any_of(std::span(launch.wait_list, launch.wait_count), [](cl_event event) {
    cl_command_type type = 0;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
    return type == CL_COMMAND_USER && status_of(event) != CL_COMPLETE;
  });
}

void reserve(preload::ProfileFile& file, const std::vector<Capture::Saved>& saved, bool is_heavy) {
  std::uint64_t bytes = 0;
  for (const auto& each : saved) bytes += each.memory.bytes * (each.may_be_written ? 2 : 1);
  const std::uint64_t share = is_heavy ? 1 : 2;
  const bool fits = (file.captured_bytes += bytes) <= most_captured_bytes / share;
  if (++file.captures <= most_captures / share && fits) return;
  file.captured_bytes -= bytes;
  --file.captures;
  throw NoRoom();
}

}  // namespace

Capture::Capture(const Launch& launch, std::filesystem::path folder, std::vector<Saved> saved)
    : queue_(launch.queue),
      folder_(std::move(folder)),
      saved_(std::move(saved)),
      snapshots_(launch.queue) {
  const Events awaited(launch.wait_list, launch.wait_list + launch.wait_count);
  for (const auto& each : saved_)
    inputs_taken_.push_back(snapshots_.take(each.memory, folder_ / (each.name + ".bin"), awaited));
}

// The copies may wait for something that the program does only later, so this gives up in time.
void Capture::abandon() const {
  using namespace std::chrono_literals;
  next.clFlush(queue_);
  const auto is_pending = [](cl_event event) { return status_of(event) > CL_COMPLETE; };
  for (auto left = 2000ms; left > 0ms && std::ranges::any_of(inputs_taken_, is_pending);
       left -= 1ms)
    std::this_thread::sleep_for(1ms);
}

cl_event Capture::finish(cl_event launched) {
  Events outputs_taken;
  for (const auto& each : saved_) {
    if (each.may_be_written)
      outputs_taken.push_back(
          snapshots_.take(each.memory, folder_ / (each.name + ".expected.bin"), {launched}));
  }
  auto* const marked = snapshots_.mark(folder_ / preload::capture_mark, outputs_taken);
  require(next.clRetainEvent(marked));
  return marked;
}

std::unique_ptr<Capture> Capturer::begin(const Launch& launch, const Kernel& kernel,
                                         Activity& activity, std::uint64_t kernels_ns) {
  const std::scoped_lock lock(mutex_);
  const auto [tried, is_first] = tried_.try_emplace(&activity);
  const bool is_heavy = activity.total_ns * heavy_is_one_in > kernels_ns;
  if (tried->second || !(is_first || is_heavy)) return nullptr;
  if (awaits_user_event(launch)) {
    store_text(activity.why_not_captured, "it waits for a user event");
    if (is_first) tried_.erase(tried);
    return nullptr;
  }
  tried->second = true;
  try {
    store_text(activity.why_not_captured, "");
    return start(launch, kernel, activity, is_heavy);
  } catch (const std::exception& error) {
    tried->second = is_heavy || dynamic_cast<const NoRoom*>(&error) == nullptr;
    store_text(activity.why_not_captured, error.what());
    return nullptr;
  }
}

cl_program Capturer::described_program(const Launch& launch, const Source& source) {
  auto* const device = device_of(launch.queue);
  auto& program = described_[{source.fingerprint, device}];
  if (program != nullptr) return program;
  const char* text = source.text.c_str();
  cl_int status = CL_SUCCESS;
  program =
      next.clCreateProgramWithSource(query<cl_context>(next.clGetCommandQueueInfo, launch.queue,
                                                       cl_command_queue_info{CL_QUEUE_CONTEXT}),
                                     1, &text, nullptr, &status);
  require(status);
  require(next.clBuildProgram(program, 1, &device,
                              (source.options + " -cl-kernel-arg-info").c_str(), nullptr, nullptr));
  return program;
}

std::unique_ptr<Capture> Capturer::start(const Launch& launch, const Kernel& kernel,
                                         Activity& activity, bool is_heavy) {
  if (!kernel.source || kernel.source->text.empty())
    throw std::runtime_error(
        "its program was linked from parts or made from a binary; if that is from a cache, empty "
        "the cache and repeat this");
  const auto& source = *kernel.source;
  const auto plain = kernels::spec::read_program(
      std::vector<kernels::spec::SourceText>{{"source", source.text}}, {});
  const kernels::spec::Reach reach(plain.text, source.options, kernel.name);
  const auto dependence = reach.group_dependence();
  if (file_.captures_only_tunable && !dependence.empty())
    throw std::runtime_error("its result may depend on its local size, since it uses " +
                             dependence);
  if (reach.prints()) throw std::runtime_error("it calls printf");
  if (kernel.uses_shared_memory) throw std::runtime_error("it uses shared virtual memory");
  const auto folder = std::filesystem::path(file_.capture_folder.data()) /
                      preload::capture_name(activity.key, activity.device.data());
  if (std::filesystem::exists(folder)) return nullptr;  // another process has it

  cl_int status = CL_SUCCESS;
  const std::unique_ptr<_cl_kernel, cl_int (*)(cl_kernel)> described(
      next.clCreateKernel(described_program(launch, source), kernel.name.c_str(), &status),
      next.clReleaseKernel);
  require(status);
  ArgumentList arguments(described.get(), kernel);
  if (std::ranges::none_of(arguments.saved, &Capture::Saved::may_be_written))
    throw std::runtime_error("it has no argument that it may write");
  reserve(file_, arguments.saved, is_heavy);
  if (!std::filesystem::create_directory(folder)) return nullptr;

  auto* const device = device_of(launch.queue);
  const Json description{
      {"options", source.options},
      {"arguments", arguments.entries},
      {"group_dependence", dependence},
      {"has_atomics", reach.has_atomics()},
      {"most_items", query<std::size_t>(next.clGetKernelWorkGroupInfo, launch.kernel, device,
                                        cl_kernel_work_group_info{CL_KERNEL_WORK_GROUP_SIZE})},
      {"most_along", query<preload::Extents>(next.clGetDeviceInfo, device,
                                             cl_device_info{CL_DEVICE_MAX_WORK_ITEM_SIZES})}};
  write_file(folder / preload::capture_source, source.text);
  write_file(folder / preload::capture_description, description.dump());
  return std::make_unique<Capture>(launch, folder, std::move(arguments.saved));
}

}  // namespace tuner::layer
