// Reads T1 files, in Kernel Tuner's dialect and in KTT's. Everything here throws InputError.
#pragma once

#include <filesystem>

#include "kernels/spec/kernel_spec.hpp"
#include "tuner/core/entry.hpp"

namespace tuner::kernels::spec {

// Opens no other file, so the programs' sources are left empty. The language must be OpenCL.
KernelSpec read_spec(const Entry& file);

Parameters read_parameters(const Entry& file);

// Of a KernelSpecification, or of its ReferenceKernel.
LaunchRule read_launch_rule(const Entry& kernel, const Scope& scope);

// `usual` supplies what a launch leaves out. `names` are the problem's arguments; a launch that
// lists none gets them all.
Sequence read_sequence(const std::vector<Entry>& launches, const Entry& usual, const Scope& scope,
                       const std::vector<std::string>& names);

// Whether the name of a kernel, as typed, is that of a file.
bool names_a_file(const std::string& word);

// Reads a T1 file and all that it names. Later edits do not change the problem.
Problem open_t1(const std::filesystem::path& path);

// A stored problem with its kernel, from the T1 file unless it holds one already. There is none if
// it is no user's problem, or if the files are gone or describe another problem by now.
std::optional<Problem> reopen_t1(const Problem& stored, const std::filesystem::path& path);

// A T1 file, and the sources, includes and data that it names, as far as they can be found today.
std::vector<std::filesystem::path> files_of(const std::filesystem::path& path);

}  // namespace tuner::kernels::spec
