#include "tuner/backend/cuda/backend.hpp"

#include <fmt/core.h>

#include <chrono>

#include "tuner/backend/cuda/driver.hpp"

namespace tuner::cuda {
namespace {

// The numbers of CUfunction_attribute.
constexpr int function_threads = 0;
constexpr int function_dynamic_shared_bytes = 8;

// What a CompiledProgram points to. It is loaded at its first use.
class Module {
 public:
  explicit Module(Binary compiled) : binary(std::move(compiled)) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() {
    if (handle_ != nullptr) driver().call<int>("cuModuleUnload", handle_);
  }

  static Module& of(const CompiledProgram& program) {
    return *static_cast<Module*>(program.handle.get());
  }

  void* function(const std::string& name) {
    void* found = nullptr;
    call("cuModuleGetFunction", &found, loaded(), binary.mangled_names.at(name).c_str());
    return found;
  }

  std::span<std::byte> symbol(const std::string& name) {
    std::byte* address = nullptr;
    std::size_t bytes = 0;
    call("cuModuleGetGlobal_v2", &address, &bytes, loaded(), binary.mangled_names.at(name).c_str());
    return {address, bytes};
  }

  Binary binary;

 private:
  void* loaded() {
    if (handle_ == nullptr) call("cuModuleLoadData", &handle_, binary.code.data());
    return handle_;
  }

  void* handle_ = nullptr;
};

// A launch with all that can be worked out before the clock starts. It points into `launch`.
class BoundLaunch {
 public:
  BoundLaunch(Module& module, const KernelLaunch& launch)
      : function_(module.function(launch.kernel_name)), grid_(launch.grid) {
    addresses_.reserve(launch.arguments.size());
    for (const auto& [name, value] : launch.arguments) {
      if (const auto* shared = std::get_if<LocalMemory>(&value)) {
        shared_bytes_ += static_cast<unsigned>(shared->bytes);
      } else if (const auto* scalar = std::get_if<std::string>(&value)) {
        parameters_.push_back(scalar->data());
      } else {
        parameters_.push_back(&addresses_.emplace_back(std::get<Buffer>(value).handle.get()));
      }
    }
    if (shared_bytes_ > 0)  // a kernel that does not ask has 48 kB in all
      call("cuFuncSetAttribute", function_, function_dynamic_shared_bytes, shared_bytes_);
  }

  void enqueue() const {
    const auto threads = [&](std::size_t axis) { return static_cast<unsigned>(grid_.local[axis]); };
    const auto blocks = [&](std::size_t axis) {
      return static_cast<unsigned>(grid_.global[axis] / grid_.local[axis]);
    };
    call("cuLaunchKernel", function_, blocks(0), blocks(1), blocks(2), threads(0), threads(1),
         threads(2), shared_bytes_, nullptr, parameters_.data(), nullptr);
  }

 private:
  void* function_;
  Grid grid_;
  unsigned shared_bytes_ = 0;
  std::vector<void*> addresses_;
  std::vector<const void*> parameters_;
};

std::byte* address_in(const Buffer& buffer, std::size_t offset) {
  return static_cast<std::byte*>(buffer.handle.get()) + offset;
}

void synchronize() { call("cuCtxSynchronize"); }

[[noreturn]] void refuse_image() { throw DeviceError("a CUDA kernel cannot be given an image"); }

}  // namespace

Backend::Backend(Device device)
    : device_(std::move(device)), card_(open_card(device_)), compiler_(driver_version() / 1000) {
  device_.local_memory = attribute(card_, Attribute::most_shared_bytes);
  call("cuEventCreate", &start_, 0U);
  call("cuEventCreate", &end_, 0U);
}

CompiledProgram Backend::compile(const std::string& source, const CompileOptions& options) const {
  return {std::make_shared<Module>(compiler_.compile(source, options, device_.capability()))};
}

KernelDeclaration Backend::declaration(const CompiledProgram& program,
                                       const std::string& kernel_name) const {
  auto& module = Module::of(program);
  auto found = module.binary.declarations.at(kernel_name);
  int threads = 0;
  call("cuFuncGetAttribute", &threads, function_threads, module.function(kernel_name));
  found.most_items = static_cast<std::size_t>(threads);
  return found;
}

Buffer Backend::allocate(std::size_t bytes) const {
  void* address = nullptr;
  call("cuMemAlloc_v2", &address, bytes);
  return {{address, [](void* used) { driver().call<int>("cuMemFree_v2", used); }}};
}

Buffer Backend::slice(const Buffer& whole, std::size_t offset, std::size_t /*bytes*/) const {
  return {{whole.handle, address_in(whole, offset)}};
}

void Backend::write(const Buffer& to, std::size_t offset, std::span<const std::byte> data) const {
  call("cuMemcpyHtoD_v2", address_in(to, offset), data.data(), data.size());
  synchronize();
}

void Backend::read(const Buffer& from, std::size_t offset, std::span<std::byte> data) const {
  call("cuMemcpyDtoH_v2", data.data(), address_in(from, offset), data.size());
}

void Backend::copy(const Buffer& from, const Buffer& to, std::size_t bytes) const {
  call("cuMemcpyDtoD_v2", address_in(to, 0), address_in(from, 0), bytes);
  synchronize();
}

void Backend::fill(const Buffer& to, std::size_t offset, std::size_t bytes, std::byte value) const {
  call("cuMemsetD8_v2", address_in(to, offset), std::to_integer<unsigned char>(value), bytes);
  synchronize();
}

Image Backend::make_image(const ImageFormat& /*format*/, std::byte* /*memory*/) const {
  refuse_image();
}
void Backend::write(const Image& /*to*/, std::span<const std::byte> /*pixels*/) const {
  refuse_image();
}
void Backend::read(const Image& /*from*/, std::span<std::byte> /*pixels*/) const { refuse_image(); }

void Backend::set_symbol(const CompiledProgram& program, const std::string& name,
                         const Buffer& from, std::size_t bytes) const {
  const auto symbol = Module::of(program).symbol(name);
  if (bytes > symbol.size())
    throw DeviceError(
        fmt::format("the symbol {} has {} bytes, and its argument {}", name, symbol.size(), bytes));
  call("cuMemcpyDtoD_v2", symbol.data(), address_in(from, 0), bytes);
  synchronize();
}

void Backend::require_fit(const Grid& grid) const {
  for (std::size_t axis = 0; axis < grid.local.size(); ++axis) {
    const auto threads = grid.local.at(axis);
    if (threads == 0) throw DeviceError("CUDA cannot choose a block's size; give a LocalSize");
    const auto require = [&](std::size_t count, Attribute limit, const char* unit) {
      const int most = attribute(card_, limit, static_cast<int>(axis));
      if (count > static_cast<std::size_t>(most))
        throw DeviceError(fmt::format("needs {} {} along {}, the device allows {}", count, unit,
                                      "xyz"[axis], most));
    };
    require(threads, Attribute::block_x, "threads");
    require(grid.global.at(axis) / threads, Attribute::grid_x, "blocks");
  }
}

Sample Backend::launch(const CompiledProgram& program, std::span<const KernelLaunch> launches,
                       Events events) const {
  std::vector<BoundLaunch> bound;
  bound.reserve(launches.size());
  for (const auto& each : launches) {
    require_fit(each.grid);
    bound.emplace_back(Module::of(program), each);
  }
  const auto began = std::chrono::steady_clock::now();
  if (events == Events::timed) call("cuEventRecord", start_, nullptr);
  for (const auto& each : bound) each.enqueue();
  if (events == Events::timed) call("cuEventRecord", end_, nullptr);
  require(driver().call<int>("cuCtxSynchronize"), "the kernel");
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
  float device_ms = 0;
  if (events == Events::timed) call("cuEventElapsedTime", &device_ms, start_, end_);
  return {.device_ms = device_ms, .host_ms = took.count()};
}

// After a kernel's fault, every call in its context fails.
void Backend::probe() const { synchronize(); }

void Backend::flush_cache() const {
  if (!ballast_.handle) ballast_ = allocate(gpu_flush_bytes);
  fill(ballast_, 0, gpu_flush_bytes, std::byte{1});
}

}  // namespace tuner::cuda
