// cuBLAS as a peer. It is loaded at run time, so nothing needs CUDA to build. Its default math mode
// uses no TF32.
#pragma once

#include <dlfcn.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

class Cublas {
 public:
  using Buffer = std::shared_ptr<void>;

  Cublas() {
    call(runtime_, "cudaEventCreate", &start_);
    call(runtime_, "cudaEventCreate", &end_);
    call(blas_, "cublasCreate_v2", &handle_);
  }

  [[nodiscard]] Buffer upload(const std::vector<float>& values) const {
    void* address = nullptr;
    call(runtime_, "cudaMalloc", &address, values.size() * sizeof(float));
    call(runtime_, "cudaMemcpy", address, values.data(), values.size() * sizeof(float),
         any_direction);
    return {address, [runtime = runtime_](void* used) { call(runtime, "cudaFree", used); }};
  }

  void download(const Buffer& from, std::vector<float>& to) const {
    call(runtime_, "cudaMemcpy", to.data(), from.get(), to.size() * sizeof(float), any_direction);
  }

  // These enqueue column-major calls with alpha = 1 and beta = 0.
  void gemm(bool trans_a, bool trans_b, int m, int n, int k, const Buffer& a, const Buffer& b,
            const Buffer& c) const {
    call(sgemm_, handle_, trans_a ? 1 : 0, trans_b ? 1 : 0, m, n, k, &one, a.get(), trans_a ? k : m,
         b.get(), trans_b ? n : k, &zero, c.get(), m);
  }

  void gemv(bool trans_a, int m, int n, const Buffer& a, const Buffer& x, const Buffer& y) const {
    call(sgemv_, handle_, trans_a ? 1 : 0, m, n, &one, a.get(), m, x.get(), 1, &zero, y.get(), 1);
  }

  void finish() const { call(synchronize_); }

  // Of one call. Several are queued behind a first one, so that no wait for the host is timed.
  [[nodiscard]] double device_ms(const std::function<void()>& enqueue, int calls = 4) const {
    enqueue();
    call(runtime_, "cudaEventRecord", start_, nullptr);
    for (int i = 0; i < calls; ++i) enqueue();
    call(runtime_, "cudaEventRecord", end_, nullptr);
    finish();
    float ms = 0;
    call(runtime_, "cudaEventElapsedTime", &ms, start_, end_);
    return ms / static_cast<float>(calls);
  }

 private:
  static constexpr int any_direction = 4;
  static constexpr float one = 1;
  static constexpr float zero = 0;

  static void* load(const char* name) {
    void* library = dlopen(name, RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    return library;
  }

  struct Function {
    Function(void* library, const char* called) : address(dlsym(library, called)), name(called) {}
    void* address;
    const char* name;
  };

  template <typename... Arguments>
  static void call(const Function& function, Arguments... arguments) {
    auto* typed = reinterpret_cast<int (*)(Arguments...)>(function.address);
    if (typed == nullptr || typed(arguments...) != 0)
      throw std::runtime_error(std::string(function.name) + " failed");
  }

  static void call(void* library, const char* name, auto... arguments) {
    call(Function(library, name), arguments...);
  }

  void* runtime_ = load("libcudart.so");
  void* blas_ = load("libcublas.so");
  Function sgemm_{blas_, "cublasSgemm_v2"};
  Function sgemv_{blas_, "cublasSgemv_v2"};
  Function synchronize_{runtime_, "cudaDeviceSynchronize"};
  void* handle_ = nullptr;
  void* start_ = nullptr;
  void* end_ = nullptr;
};

}  // namespace bench
