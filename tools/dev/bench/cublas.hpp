// cuBLAS's Sgemm as a peer. It is loaded at run time, so nothing needs CUDA to build.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

class Cublas {
 public:
  // Both inputs are copies of `values`. The default math mode uses no TF32.
  Cublas(int size, const std::vector<float>& values) : size_(size) {
    constexpr int host_to_device = 1;
    const auto bytes = values.size() * sizeof(float);
    for (void** matrix : {&a_, &b_, &c_}) {
      call(runtime_, "cudaMalloc", matrix, bytes);
      call(runtime_, "cudaMemcpy", *matrix, values.data(), bytes, host_to_device);
    }
    call(runtime_, "cudaEventCreate", &start_);
    call(runtime_, "cudaEventCreate", &end_);
    call(blas_, "cublasCreate_v2", &handle_);
  }

  // Of A Bᵀ, in ms. The calls are queued behind a first one, so that no launch gap is timed.
  double run() {
    constexpr int calls = 4;
    void* const default_stream = nullptr;
    enqueue();
    call(runtime_, "cudaEventRecord", start_, default_stream);
    for (int i = 0; i < calls; ++i) enqueue();
    call(runtime_, "cudaEventRecord", end_, default_stream);
    call(runtime_, "cudaEventSynchronize", end_);
    float ms = 0;
    call(runtime_, "cudaEventElapsedTime", &ms, start_, end_);
    return ms / calls;
  }

 private:
  static void* load(const char* name) {
    void* library = dlopen(name, RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    return library;
  }

  template <typename... Arguments>
  static void call(void* library, const char* name, Arguments... arguments) {
    auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    if (function == nullptr || function(arguments...) != 0) {
      throw std::runtime_error(std::string(name) + " failed");
    }
  }

  void enqueue() {
    constexpr int plain = 0;
    constexpr int transposed = 1;
    const float alpha = 1;
    const float beta = 0;
    call(blas_, "cublasSgemm_v2", handle_, plain, transposed, size_, size_, size_, &alpha, a_,
         size_, b_, size_, &beta, c_, size_);
  }

  void* runtime_ = load("libcudart.so");
  void* blas_ = load("libcublas.so");
  int size_;
  void* handle_ = nullptr;
  void* a_ = nullptr;
  void* b_ = nullptr;
  void* c_ = nullptr;
  void* start_ = nullptr;
  void* end_ = nullptr;
};

}  // namespace bench
