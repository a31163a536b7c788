#include "kernels/spec/checks/expected_outputs.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "tuner/core/descriptor.hpp"

namespace tuner::kernels::spec {
namespace {

// Each output is this, its bounds, and its bytes with room up to a multiple of 8.
struct OutputHeader {
  std::uint64_t bounds = 0;
  std::uint64_t bytes = 0;
  double allowance = 0;
  Findings findings;

  [[nodiscard]] std::size_t padding() const { return -bytes % sizeof(double); }
};

}  // namespace

void keep_expected(const std::string& path, const std::vector<ExpectedOutput>& outputs) {
  std::ofstream out(path, std::ios::binary);
  const auto write = [&](const auto& items) {
    const auto bytes = std::as_bytes(std::span(items));
    out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  };
  for (const auto& [bytes, bounds, allowance, findings] : outputs) {
    const std::array header{OutputHeader{bounds.size(), bytes.size(), allowance, findings}};
    write(header);
    write(bounds);
    write(bytes);
    write(std::string(header[0].padding(), '\0'));
  }
  if (!out.flush()) throw std::runtime_error("there is no memory to keep the reference's output");
}

ExpectedOutputs::ExpectedOutputs(const std::string& path) {
  const auto size = static_cast<std::size_t>(std::filesystem::file_size(path));
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* const start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) throw std::runtime_error("the reference's output cannot be read");
  mapping_.reset(start, [size](void* mapped) { munmap(mapped, size); });
  for (std::span rest(static_cast<const std::byte*>(start), size); !rest.empty();) {
    OutputHeader header;
    std::memcpy(&header, rest.data(), sizeof header);
    rest = rest.subspan(sizeof header);
    const std::span bounds(reinterpret_cast<const double*>(rest.data()), header.bounds);
    rest = rest.subspan(bounds.size_bytes());
    expectations_.push_back({rest.first(header.bytes), bounds, header.allowance});
    findings_.push_back(header.findings);
    rest = rest.subspan(header.bytes + header.padding());
  }
}

}  // namespace tuner::kernels::spec
