#include "tools/preload/layer/snapshot.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <system_error>

#include "tuner/core/descriptor.hpp"

namespace tuner::layer {
namespace {

template <typename Result>
Result memory_info(cl_mem object, cl_mem_info what) {
  return query<Result>(next.clGetMemObjectInfo, object, what);
}

// It stays mapped, as the driver writes to it at some later time. Its room is taken now, since a
// full disk would then end the program.
void* mapped_file(const std::filesystem::path& path, std::size_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const Descriptor file(
      open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  int error = bytes > limit.rlim_cur ? EFBIG : errno;
  if (file && bytes <= limit.rlim_cur)
    error = posix_fallocate(file.get(), 0, static_cast<off_t>(bytes));
  void* const start = error == 0
                          ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
                          : MAP_FAILED;
  if (start == MAP_FAILED)
    throw std::system_error(error != 0 ? error : errno, std::generic_category(),
                            "its data cannot be written");
  return start;
}

}  // namespace

Memory::Memory(cl_mem object)
    : handle(object),
      type(memory_info<cl_mem_object_type>(object, CL_MEM_TYPE)),
      flags(memory_info<cl_mem_flags>(object, CL_MEM_FLAGS)),
      bytes(memory_info<std::size_t>(object, CL_MEM_SIZE)),
      whole_(object),
      extent_(bytes) {
  while (auto* const parent = memory_info<cl_mem>(whole_, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    start_ += memory_info<std::size_t>(whole_, CL_MEM_OFFSET);
    whole_ = parent;
  }
  if (const auto address = memory_info<std::uintptr_t>(whole_, CL_MEM_HOST_PTR);
      address != 0 &&
      (memory_info<cl_mem_flags>(whole_, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0) {
    start_ += address;
    whole_ = nullptr;
  }
  if (!is_image()) return;
  const auto size = [&](cl_image_info what) {
    return std::max<std::size_t>(1, query<std::size_t>(next.clGetImageInfo, object, what));
  };
  region[0] = size(CL_IMAGE_WIDTH);
  region[1] = size(type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT);
  region[2] = size(type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH);
  bytes = size(CL_IMAGE_ELEMENT_SIZE) * region[0] * region[1] * region[2];
}

bool Memory::overlaps(const Memory& other) const {
  return whole_ == other.whole_ && start_ < other.start_ + other.extent_ &&
         other.start_ < start_ + extent_;
}

bool Memory::is_same_as(const Memory& other) const {
  if (is_image() || other.is_image()) return handle == other.handle;
  return whole_ == other.whole_ && start_ == other.start_ && extent_ == other.extent_;
}

Snapshots::~Snapshots() {
  for (auto* const event : events_) next.clReleaseEvent(event);
  for (auto* const buffer : buffers_) next.clReleaseMemObject(buffer);
}

cl_mem Snapshots::make_buffer(cl_mem_flags flags, std::size_t bytes, void* content) {
  cl_int status = CL_SUCCESS;
  auto* const context = query<cl_context>(next.clGetCommandQueueInfo, queue_,
                                          cl_command_queue_info{CL_QUEUE_CONTEXT});
  auto* const buffer = next.clCreateBuffer(context, flags, bytes, content, &status);
  require(status);
  return buffers_.emplace_back(buffer);
}

cl_event Snapshots::take(const Memory& memory, const std::filesystem::path& file,
                         const Events& after) {
  constexpr preload::Extents origin{};
  const auto count = static_cast<cl_uint>(after.size());
  const auto* const list = after.empty() ? nullptr : after.data();
  const auto* const region = memory.region.data();
  cl_event event = nullptr;
  if ((memory.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) {
    auto* const copy = make_buffer(CL_MEM_READ_WRITE, memory.bytes, nullptr);
    require(memory.is_image()
                ? next.clEnqueueCopyImageToBuffer(queue_, memory.handle, copy, origin.data(),
                                                  region, 0, count, list, &event)
                : next.clEnqueueCopyBuffer(queue_, memory.handle, copy, 0, 0, memory.bytes, count,
                                           list, &event));
    return take(Memory(copy), file, {events_.emplace_back(event)});
  }
  void* const to = mapped_file(file, memory.bytes);
  require(memory.is_image()
              ? next.clEnqueueReadImage(queue_, memory.handle, CL_FALSE, origin.data(), region, 0,
                                        0, to, count, list, &event)
              : next.clEnqueueReadBuffer(queue_, memory.handle, CL_FALSE, 0, memory.bytes, to,
                                         count, list, &event));
  return events_.emplace_back(event);
}

cl_event Snapshots::mark(const std::filesystem::path& file, const Events& after) {
  char one = '1';
  return take(Memory(make_buffer(CL_MEM_COPY_HOST_PTR, 1, &one)), file, after);
}

}  // namespace tuner::layer
