// Reads T1 files, in Kernel Tuner's dialect and in KTT's. Everything here throws InputError.
#pragma once

#include <filesystem>

#include "kernels/spec/user_kernel.hpp"
#include "tuner/core/entry.hpp"

namespace tuner::kernels::spec {

// The sets of sizes to tune at; see sizes.hpp. Those that are given take the place of the file's,
// and what they leave out is as in its first set.
std::vector<Shape> read_sizes(const Entry& file, const std::vector<Shape>& given = {});

// Opens no other file, so the programs' sources are left empty. Both are
// at the file's first set of sizes by default.
KernelSpec read_spec(const Entry& file, const std::optional<Shape>& sizes = std::nullopt);
Parameters read_parameters(const Entry& file, const std::optional<Shape>& at = std::nullopt);

Language language_in(const Entry& kernel);  // OpenCL, unless the KernelSpecification says CUDA
std::string read_kernel_name(const Entry& name, Language language);

// Of a KernelSpecification, or of its ReferenceKernel.
LaunchRule read_launch_rule(const Entry& kernel, const Scope& scope, Language language);

// `usual` supplies what a launch leaves out. `names` are the problem's arguments; a launch that
// lists none gets all that have a name.
Sequence read_sequence(const std::vector<Entry>& launches, const Entry& usual, const Scope& scope,
                       const std::vector<std::string>& names, Language language = Language::opencl);

// Where a program's includes are looked for. `own` is `kernel`, or its ReferenceKernel.
std::vector<std::filesystem::path> include_folders(const Entry& own, const Entry& kernel,
                                                   const std::filesystem::path& folder);

// As the entries of a KernelSpecification fill the arguments.
ArgumentData described_data(const Entry& kernel, const std::filesystem::path& folder);

// Whether the name of a kernel, as typed, is that of a file.
bool names_a_file(const std::string& word);

// Reads a T1 file and all that it names. Later edits do not change the problem.
Problem open_t1(const std::filesystem::path& path, const std::vector<Shape>& sizes = {});

// A stored problem with its kernel, from the T1 file unless it holds one already. There is none if
// it is no user's problem, or if the files are gone or describe another problem by now.
std::optional<Problem> reopen_t1(const Problem& stored, const std::filesystem::path& path);

// A T1 file, and the sources, includes and data that it names, as far as they can be found today.
std::vector<std::filesystem::path> files_of(const std::filesystem::path& path);

}  // namespace tuner::kernels::spec
