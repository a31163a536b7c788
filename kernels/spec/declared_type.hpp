// The types that a kernel declares for its arguments, which the file's must agree with.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "kernels/spec/checks/inputs.hpp"

namespace tuner::kernels::spec {

// As built_in_type, for a typedef's name too. Only the compiler knows what that stands for, so this
// builds and runs a small kernel beside the source.
std::optional<ElementType> resolve_type(const Backend& backend, const std::string& source,
                                        const std::string& options, const std::string& declared);

// Of any type, in the same way. It is empty if the compiler does not know the name.
std::optional<std::size_t> size_of_type(const Backend& backend, const std::string& source,
                                        const std::string& options, const std::string& declared);

// A buffer is checked as what the kernel declares, where the file says otherwise, since Kernel
// Tuner's files call all buffers float. The run of the reference finds those out, and leaves a line
// for each in attachment::types. `declarations` are by the argument's index.
std::string retyping_lines(const std::vector<Argument>& arguments, const Inputs& file,
                           const std::multimap<std::size_t, ElementType>& declarations,
                           const std::string& source);
std::vector<std::string> retyping_warnings(const std::vector<Argument>& arguments,
                                           const std::string& lines);
std::vector<Layout> layouts_of(const std::vector<Argument>& arguments, const std::string& lines);

}  // namespace tuner::kernels::spec
