#include "kernels/peers/cuda.hpp"

#include <fmt/format.h>

#include <cctype>
#include <optional>

#include "tuner/backend/cuda/driver.hpp"

namespace tuner::kernels::peers {
namespace {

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
  if (!device.supports(Language::cuda) || !cuda::driver()) return nullptr;
  [[maybe_unused]] static const int card = on_device([&] { return cuda::open_card(device); });
  return &cuda::driver();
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
