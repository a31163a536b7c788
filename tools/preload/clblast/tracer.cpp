#include "tools/preload/clblast/tracer.hpp"

#include "tools/preload/memory_file.hpp"

namespace tuner::preload {

Tracer::Tracer(const char* address)
    : file_(reinterpret_cast<TraceFile*>(map_memory_file(address).data())) {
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
