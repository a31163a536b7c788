// NVRTC, which turns CUDA C++ into a card's machine code. It needs neither the driver nor a card.
#pragma once

#include <map>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/shared_library.hpp"

namespace tuner::cuda {

struct Binary {
  std::string code;
  std::map<std::string, std::string> mangled_names;  // of the kernels and the symbols
  std::map<std::string, KernelDeclaration> declarations;
};

class Compiler {
 public:
  // The newest NVRTC up to this major version, since a driver cannot load a newer one's code.
  // Throws DeviceError if there is none.
  explicit Compiler(int newest_major);

  [[nodiscard]] std::string name() const;  // "NVRTC 13.0"

  // See Device::capability. Throws CandidateFailure.
  [[nodiscard]] Binary compile(const std::string& source, const CompileOptions& options,
                               int capability) const;

 private:
  [[nodiscard]] std::vector<std::string> flags(const std::string& given, int capability) const;

  SharedLibrary library_;
  std::pair<int, int> version_;
};

}  // namespace tuner::cuda
