// The Arguments of a T1 file, and how they are compared. All functions throw InputError.
#pragma once

#include "kernels/spec/kernel_spec.hpp"
#include "tuner/core/entry.hpp"

namespace tuner::kernels::spec {

std::vector<Argument> read_arguments(const Entry& kernel, const Parameters& parameters);

// The last of the ReferenceArguments for this name.
Entry expected_entry(const Entry& kernel, const std::string& name);

std::size_t read_count(const Entry& size, const Scope& scope);
bool is_from_file(const Entry& argument);

}  // namespace tuner::kernels::spec
