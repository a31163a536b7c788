// A user's kernel can name its sizes, and is then tuned at several sets of them. Each set has a
// KernelSpec, data and a reference of its own. A kernel that names none has one set, which is
// empty.
#pragma once

#include <vector>

#include "tuner/core/problem.hpp"

namespace tuner::kernels::spec {

// The problem's argument that is a fingerprint of all that its times and verdicts depend on, apart
// from its named sizes.
inline constexpr const char* identity_argument = "source";

// A problem has an argument for each name: its value, or with several sets their values with
// commas.
Shape sizes_as_arguments(const std::vector<Shape>& sizes);
std::vector<Shape> sizes_of(const Problem& problem);  // throws InputError

// Whether a request's shape is at these sizes.
bool is_at(const Shape& shape, const Shape& sizes);

// The name of one set's attachment in the problem, and all of that set's by their plain names.
std::string role_at(const Shape& sizes, const std::string& role);
std::map<std::string, std::string> attachments_at(const Problem& problem, const Shape& sizes);

}  // namespace tuner::kernels::spec
