// Copies buffers and images into files. The copies are commands of the program's queue, and nothing
// waits for them, so a launch that waits for a user event cannot deadlock.
#pragma once

#include <filesystem>
#include <vector>

#include "tools/preload/layer/driver.hpp"

namespace tuner::layer {

// Its constructor throws if the driver does not know the object.
struct Memory {
  explicit Memory(cl_mem object);

  [[nodiscard]] bool is_image() const { return type != CL_MEM_OBJECT_BUFFER; }
  [[nodiscard]] bool overlaps(const Memory& other) const;
  [[nodiscard]] bool is_same_as(const Memory& other) const;

  cl_mem handle;
  cl_mem_object_type type;
  cl_mem_flags flags;
  std::size_t bytes;                 // of an image, without padding
  preload::Extents region{1, 1, 1};  // of an image

 private:
  // Where it lies: in another object, or with no such object at an address of the host.
  cl_mem whole_;
  std::uintptr_t start_ = 0;
  std::size_t extent_;
};

using Events = std::vector<cl_event>;

// Holds its commands' events until it goes.
class Snapshots {
 public:
  explicit Snapshots(cl_command_queue queue) : queue_(queue) {}
  Snapshots(const Snapshots&) = delete;
  Snapshots& operator=(const Snapshots&) = delete;
  ~Snapshots();

  // Both return the command's event, and throw if the file or the command cannot be made.
  cl_event take(const Memory& memory, const std::filesystem::path& file, const Events& after);
  cl_event mark(const std::filesystem::path& file, const Events& after);  // writes one byte, a 1

 private:
  cl_mem make_buffer(cl_mem_flags flags, std::size_t bytes, void* content);

  cl_command_queue queue_;
  Events events_;
  std::vector<cl_mem> buffers_;
};

}  // namespace tuner::layer
