// A kernel that a program describes without files, as the Python package does.
#pragma once

#include "kernels/spec/program_text.hpp"
#include "kernels/spec/user_kernel.hpp"

namespace tuner::kernels::spec {

struct KernelInMemory {
  struct AtSizes {
    std::string t1;       // with at most one set of Sizes, and without a KernelFile
    std::string variant;  // an expression for an index into `sources`
    std::vector<std::vector<SourceText>> sources;
  };

  std::string label;  // one word that stands for the source, by which its results can be found
  std::vector<AtSizes> at_sizes;
  std::string identity;  // see ArgumentData. Without `data`, the arguments' bytes count too.

  // Both take an index into `at_sizes`. Without `data`, the arguments are filled as the T1 text
  // says.
  std::function<std::string(std::size_t, std::size_t argument, bool is_expected,
                            const ElementType&)>
      data;
  std::function<std::string(std::size_t, const std::vector<std::string>& outputs)>
      judge;  // or none
};

// Throws InputError.
Problem open_in_memory(const KernelInMemory& kernel);

// Such a kernel's results are stored with this in the place of a file's path. What follows it
// changes with the source, its includes and options, and the arguments' types.
std::string path_in_memory(const std::string& label = "");

}  // namespace tuner::kernels::spec
