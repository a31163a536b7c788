// The part of a user's header that depends on named sizes: its table, a selector, and formulas.
#pragma once

#include "kernels/spec/kernel_spec.hpp"
#include "tuner/core/dispatch_table.hpp"

namespace tuner::app {

std::string macro_prefix(const kernels::spec::Program& program);  // its name in capitals

// The macro that each entry defines beside its parameters.
inline std::string entry_marker(const kernels::spec::Program& program) {
  return macro_prefix(program) + "_ENTRY";
}

// None if a value cannot be an option, as drivers split those at spaces.
std::optional<std::string> build_options(const kernels::spec::KernelSpec& spec,
                                         const Configuration& set, const NamedValues& definitions);

// C for the host. There is a spec for each set of sizes. Throws JobError if the table no longer
// suits them.
std::string selector_code(const std::vector<kernels::spec::KernelSpec>& specs,
                          const DispatchTable& table);

// These are C, in terms of a variable `sizes`.
std::string launch_formula(const kernels::spec::KernelSpec& spec, const Configuration& set,
                           bool is_global);  // three values in braces
std::string bytes_formula(const kernels::spec::KernelSpec& spec, const Configuration& set,
                          const kernels::spec::Argument& argument);
std::vector<std::string> value_formulas(const kernels::spec::KernelSpec& spec,
                                        const Configuration& set,
                                        const kernels::spec::Argument& argument);

// nvcc expands no macro in a pragma, so there an unroll factor is a constant too.
std::string definitions_for_build(const kernels::spec::KernelSpec& spec,
                                  const NamedValues& definitions);

}  // namespace tuner::app
