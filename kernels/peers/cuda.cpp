#include "kernels/peers/cuda.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <optional>

namespace tuner::kernels::peers {
namespace {

std::optional<SharedLibrary> open_driver(const Device& device) {
  if (device.nvidia_sm.empty()) return std::nullopt;
  SharedLibrary driver({"libcuda.so.1"}, "cuInit");
  if (!driver) return std::nullopt;
  int count = 0;
  call(driver, "cuInit", 0U);
  call(driver, "cuDeviceGetCount", &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int found = 0;
    std::array<unsigned char, 16> uuid{};
    call(driver, "cuDeviceGet", &found, ordinal);
    call(driver, "cuDeviceGetUuid", uuid.data(), found);
    if (fmt::format("{:02x}", fmt::join(uuid, "")) != device.uuid && count > 1) continue;
    void* context = nullptr;
    call(driver, "cuDevicePrimaryCtxRetain", &context, found);
    call(driver, "cuCtxSetCurrent", context);
    return driver;
  }
  return std::nullopt;
}

std::optional<CublasHandle> create_handle(const Device& device) {
  const auto* driver = cuda_driver(device);
  if (driver == nullptr) return std::nullopt;
  CublasHandle blas{*driver,
                    {{"libcublas.so", "libcublas.so.13", "libcublas.so.12", "libcublas.so.11"},
                     "cublasCreate_v2"}};
  if (!blas.library) return std::nullopt;
  call(blas.library, "cublasCreate_v2", &blas.handle);
  return blas;
}

}  // namespace

const SharedLibrary* cuda_driver(const Device& device) {
  static const auto driver = open_driver(device);
  return driver ? &*driver : nullptr;
}

const CublasHandle* cublas_handle(const Device& device) {
  static const auto blas = create_handle(device);
  return blas ? &*blas : nullptr;
}

std::string CublasHandle::name(Precision precision, const std::string& routine) {
  return fmt::format("cublas{:c}{}", std::toupper(letter(precision)), routine);
}

CudaBuffer::CudaBuffer(const SharedLibrary& driver, std::size_t bytes)
    : driver_(&driver), bytes_(bytes) {
  std::byte* address = nullptr;
  call(driver, "cuMemAlloc_v2", &address, bytes);
  memory_.reset(address, [&driver](std::byte* used) { driver.bind<int>("cuMemFree_v2", used)(); });
}

CudaBuffer::CudaBuffer(const SharedLibrary& driver, std::span<const std::byte> content)
    : CudaBuffer(driver, content.size()) {
  call(driver, "cuMemcpyHtoD_v2", address(), content.data(), content.size());
}

void CudaBuffer::read(std::span<std::byte> to) const {
  call(*driver_, "cuMemcpyDtoH_v2", to.data(), address(), to.size());
}

}  // namespace tuner::kernels::peers
