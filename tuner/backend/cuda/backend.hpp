// The CUDA back end: a card's primary context, and its default stream.
#pragma once

#include "tuner/backend/cuda/compiler.hpp"

namespace tuner::cuda {

class Backend final : public tuner::Backend {
 public:
  // Throws DeviceError, which says what is missing.
  explicit Backend(Device device);

  [[nodiscard]] const Device& device() const override { return device_; }
  [[nodiscard]] std::string compiler() const override { return compiler_.name(); }
  [[nodiscard]] CompiledProgram compile(const std::string& source,
                                        const CompileOptions& options) const override;
  [[nodiscard]] KernelDeclaration declaration(const CompiledProgram& program,
                                              const std::string& kernel_name) const override;
  void keep_binary(const CompiledProgram& /*program*/) const override {}  // `run` is for OpenCL

  [[nodiscard]] Buffer allocate(std::size_t bytes) const override;
  [[nodiscard]] Buffer slice(const Buffer& whole, std::size_t offset,
                             std::size_t bytes) const override;
  void write(const Buffer& to, std::size_t offset, std::span<const std::byte> data) const override;
  void read(const Buffer& from, std::size_t offset, std::span<std::byte> data) const override;
  void copy(const Buffer& from, const Buffer& to, std::size_t bytes) const override;
  [[nodiscard]] Image make_image(const ImageFormat& format, std::byte* memory) const override;
  void write(const Image& to, std::span<const std::byte> pixels) const override;
  void read(const Image& from, std::span<std::byte> pixels) const override;
  void fill(const Buffer& to, std::size_t offset, std::size_t bytes,
            std::byte value) const override;
  void set_symbol(const CompiledProgram& program, const std::string& name, const Buffer& from,
                  std::size_t bytes) const override;
  Sample launch(const CompiledProgram& program, std::span<const KernelLaunch> launches,
                Events events) const override;
  void probe() const override;
  void flush_cache() const override;

 private:
  void require_fit(const Grid& grid) const;

  Device device_;  // with all the shared memory that a kernel can ask for
  int card_;
  Compiler compiler_;
  void* start_ = nullptr;  // these events last as long as the process
  void* end_ = nullptr;
  mutable Buffer ballast_;
};

}  // namespace tuner::cuda
