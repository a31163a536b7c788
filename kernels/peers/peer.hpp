// Other BLAS libraries, to measure against. They are loaded at run time, and any may be absent.
#pragma once

#include <CL/cl.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tuner/core/problem.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::peers {

// Column-major and without gaps, with alpha as in CLBlast's calls here, and beta = 0.
struct BlasCall {
  BlasCall(const Shape& shape, Precision of);

  std::string routine;  // axpy, dot, dotu, gemv or gemm
  Precision precision;
  int m, n, k;
  bool trans_a, trans_b;
  int lda, ldb;
  std::vector<std::byte> alpha, beta;
};

// All functions throw CandidateFailure.
class Peer {
 public:
  virtual ~Peer() = default;

  [[nodiscard]] virtual std::string path() const = 0;

  // Copies the operands into its memory, in place of the last ones. The output is the last.
  virtual void load(const std::vector<std::span<const std::byte>>& operands) = 0;
  virtual void flush_cache() = 0;

  // For the loaded operands, with all names looked up. It returns when the output is complete.
  virtual std::function<void()> bind(const BlasCall& call) = 0;
  virtual std::vector<std::byte> output() = 0;
};

// Null if there is none. An empty path stands for the usual libraries, the optimised ones first.
std::unique_ptr<Peer> open_cblas(const std::string& path);
std::unique_ptr<Peer> open_cublas(cl_device_id device);

Sample on_host_clock(const std::function<void()>& call);

// Larger than the last cache of any GPU so far.
inline constexpr std::size_t gpu_flush_bytes = std::size_t{256} << 20U;
std::size_t cpu_flush_bytes();

// It is never unloaded, as its threads may outlive any object.
class SharedLibrary {
 public:
  // The first of these that loads and has the symbol.
  SharedLibrary(const std::vector<std::string>& names, const std::string& symbol);

  explicit operator bool() const { return handle_ != nullptr; }
  [[nodiscard]] const std::string& path() const { return path_; }

  // The arguments must have the very types that the function takes.
  template <typename Result, typename... Arguments>
  [[nodiscard]] std::function<Result()> bind(const std::string& name,
                                             Arguments... arguments) const {
    auto* const function = reinterpret_cast<Result (*)(Arguments...)>(find(name));
    return [=] { return function(arguments...); };
  }

 private:
  [[nodiscard]] void* find(const std::string& name) const;

  void* handle_ = nullptr;
  std::string path_;
};

}  // namespace tuner::kernels::peers
