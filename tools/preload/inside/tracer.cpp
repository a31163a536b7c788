#include "tools/preload/inside/tracer.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <system_error>

#include "tuner/worker/descriptor.hpp"

namespace tuner::preload {

Tracer::Tracer(const char* path) {
  const Descriptor file(open(path, O_RDWR | O_CLOEXEC));
  void* mapped =
      mmap(nullptr, sizeof(TraceFile), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapped == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
  file_ = static_cast<TraceFile*>(mapped);
  ++file_->processes;
}

void Tracer::count(const Library& library, cl_device_id device, const Call& call) {
  const std::scoped_lock lock(mutex_);
  auto known = records_.find({device, call});
  if (known == records_.end()) {
    const auto index = file_->taken++;
    if (index >= file_->records.size()) {
      ++file_->lost;
      return;
    }
    auto& record = file_->records[index];
    record.call = call;
    library.device_info(device, CL_DEVICE_NAME, record.device.size() - 1, record.device.data(),
                        nullptr);
    library.software().path.copy(record.library.data(), record.library.size() - 1);
    known = records_.emplace(std::pair(device, call), &record).first;
  }
  ++known->second->count;
}

}  // namespace tuner::preload
