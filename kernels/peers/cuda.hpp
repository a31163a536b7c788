// NVIDIA's libraries, through CUDA's driver interface. All functions throw CandidateFailure.
#pragma once

#include <fmt/core.h>

#include "kernels/peers/peer.hpp"

namespace tuner::kernels::peers {

// For a function that returns 0 on success.
template <typename... Arguments>
std::function<void()> checked(const SharedLibrary& library, const std::string& name,
                              Arguments... arguments) {
  return [name, function = library.bind<int>(name, arguments...)] {
    if (const int status = function(); status != 0)
      throw CandidateFailure(Status::launch_failed, fmt::format("{} returned {}", name, status));
  };
}

template <typename... Arguments>
void call(const SharedLibrary& library, const std::string& name, Arguments... arguments) {
  checked(library, name, arguments...)();
}

// The driver, with this device's context current; null for another vendor's. A worker has one
// device, so these are opened once.
const SharedLibrary* cuda_driver(const Device& device);

struct CublasHandle {
  const SharedLibrary& driver;
  SharedLibrary library;
  void* handle = nullptr;

  // Of a routine in a precision: "cublasSgemm_v2".
  [[nodiscard]] static std::string name(Precision precision, const std::string& routine);
};

const CublasHandle* cublas_handle(const Device& device);  // null if there is none

class CudaBuffer {
 public:
  CudaBuffer(const SharedLibrary& driver, std::size_t bytes);
  CudaBuffer(const SharedLibrary& driver, std::span<const std::byte> content);

  [[nodiscard]] std::byte* address() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return bytes_; }
  void read(std::span<std::byte> to) const;

 private:
  const SharedLibrary* driver_;
  std::size_t bytes_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace tuner::kernels::peers
