// What a command may write to. All refusals are InputErrors.
#pragma once

#include "tuner/core/files.hpp"

namespace tuner::app {

// While the result exists, write_file refuses to replace a database or its log, a file that the
// command reads (see note_input), and the files of the kernels that have results in `database`.
[[nodiscard]] WriteGuard guard_outputs(const std::filesystem::path& database);

// For --output, so that it is refused before any work is done.
void require_output_folder(const std::filesystem::path& folder);
void require_output_file(const std::filesystem::path& path);

// "-", /dev/stdout, or another name of that stream.
bool is_standard_output(const std::filesystem::path& path);

}  // namespace tuner::app
