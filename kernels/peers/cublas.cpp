// cuBLAS, through CUDA's driver interface. Its default math mode uses no TF32.
#include <fmt/core.h>

#include <array>
#include <cctype>
#include <optional>

#include "kernels/peers/peer.hpp"

namespace tuner::kernels::peers {
namespace {

using Uuid = std::array<char, 16>;

constexpr cl_device_info uuid_query = 0x106A;  // of cl_khr_device_uuid
constexpr cl_uint nvidia = 0x10DE;
constexpr int scalars_on_host = 0;
constexpr int scalars_on_device = 1;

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

std::optional<int> cuda_device(const SharedLibrary& driver, cl_device_id device) {
  Uuid wanted{};
  clGetDeviceInfo(device, uuid_query, wanted.size(), wanted.data(), nullptr);
  int count = 0;
  call(driver, "cuInit", 0U);
  call(driver, "cuDeviceGetCount", &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int found = 0;
    Uuid uuid{};
    call(driver, "cuDeviceGet", &found, ordinal);
    call(driver, "cuDeviceGetUuid", uuid.data(), found);
    if (uuid == wanted || count == 1) return found;
  }
  return std::nullopt;
}

class Cublas final : public Peer {
 public:
  Cublas(SharedLibrary driver, SharedLibrary blas, int device)
      : driver_(std::move(driver)), blas_(std::move(blas)) {
    void* context = nullptr;
    call(driver_, "cuDevicePrimaryCtxRetain", &context, device);
    call(driver_, "cuCtxSetCurrent", context);
    call(blas_, "cublasCreate_v2", &handle_);
    call(driver_, "cuMemAlloc_v2", &ballast_, gpu_flush_bytes);
  }

  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;

  ~Cublas() override {
    operands_.push_back(ballast_);
    free_operands();
    blas_.bind<int>("cublasDestroy_v2", handle_)();
  }

  [[nodiscard]] std::string path() const override { return blas_.path(); }

  void load(const std::vector<std::span<const std::byte>>& operands) override {
    free_operands();
    for (const auto& operand : operands) {
      call(driver_, "cuMemAlloc_v2", &operands_.emplace_back(), operand.size());
      call(driver_, "cuMemcpyHtoD_v2", operands_.back(), operand.data(), operand.size());
    }
    output_bytes_ = operands.back().size();
  }

  void flush_cache() override {
    call(driver_, "cuMemsetD8_v2", ballast_, static_cast<unsigned char>(1), gpu_flush_bytes);
    call(driver_, "cuCtxSynchronize");
  }

  std::function<void()> bind(const BlasCall& with) override {
    const auto name =
        fmt::format("cublas{:c}{}_v2", std::toupper(letter(with.precision)), with.routine);
    const bool is_dot = with.routine.starts_with("dot");  // whose result stays there, as CLBlast's
    call(blas_, "cublasSetPointerMode_v2", handle_, is_dot ? scalars_on_device : scalars_on_host);
    const int trans_a = with.trans_a ? 1 : 0;
    void* const first = operands_[0];
    void* const second = operands_[1];
    void* const out = operands_.back();
    std::function<void()> launch;
    if (is_dot) {
      launch = checked(blas_, name, handle_, with.n, first, 1, second, 1, out);
    } else if (with.routine == "axpy") {
      launch = checked(blas_, name, handle_, with.n, with.alpha.data(), first, 1, out, 1);
    } else if (with.routine == "gemv") {
      launch = checked(blas_, name, handle_, trans_a, with.m, with.n, with.alpha.data(), first,
                       with.lda, second, 1, with.beta.data(), out, 1);
    } else {
      launch = checked(blas_, name, handle_, trans_a, with.trans_b ? 1 : 0, with.m, with.n, with.k,
                       with.alpha.data(), first, with.lda, second, with.ldb, with.beta.data(), out,
                       with.m);
    }
    return [launch, finish = checked(driver_, "cuCtxSynchronize")] {
      launch();
      finish();
    };
  }

  std::vector<std::byte> output() override {
    std::vector<std::byte> bytes(output_bytes_);
    call(driver_, "cuMemcpyDtoH_v2", bytes.data(), operands_.back(), bytes.size());
    return bytes;
  }

 private:
  void free_operands() {
    for (void* const operand : operands_) driver_.bind<int>("cuMemFree_v2", operand)();
    operands_.clear();
  }

  SharedLibrary driver_;
  SharedLibrary blas_;
  void* handle_ = nullptr;
  void* ballast_ = nullptr;
  std::vector<void*> operands_;
  std::size_t output_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Peer> open_cublas(cl_device_id device) {
  cl_uint vendor = 0;
  clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, nullptr);
  if (vendor != nvidia) return nullptr;
  SharedLibrary driver({"libcuda.so.1"}, "cuInit");
  SharedLibrary blas({"libcublas.so", "libcublas.so.13", "libcublas.so.12", "libcublas.so.11"},
                     "cublasCreate_v2");
  const auto found = driver && blas ? cuda_device(driver, device) : std::nullopt;
  return found ? std::make_unique<Cublas>(std::move(driver), std::move(blas), *found) : nullptr;
}

}  // namespace tuner::kernels::peers
