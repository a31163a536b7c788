// Writes stored results in any of the formats.
#pragma once

#include <iosfwd>
#include "tools/app/device_choice.hpp"
#include "tools/app/problem_choice.hpp"

namespace tuner::app {

struct ExportRequest {
  std::string format;
  std::filesystem::path output;  // a folder for clblast; else a file, or "-"
  ProblemChoice problem;
  DeviceChoice device;
  Text clblast_source;  // for a patch
  Text oldest_clblast;  // that a header will meet
  bool unrestricted = false;
};

std::string export_formats();  // their names, for a message

// Returns the files that it has written. For the output "-" it writes to `stream` instead.
std::vector<std::string> export_results(const Context& context, const ExportRequest& request,
                                        std::ostream& stream);

}  // namespace tuner::app
