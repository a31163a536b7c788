// `export --format header`: the parameters as C source, for a program that is shipped.
#pragma once

#include "tools/app/export/export_bundle.hpp"

namespace tuner::app {

struct HeaderFile {
  std::string text;
  bool omits_fastest = false;  // tuner_apply alone gives less than the kernels' winners
};

HeaderFile header_file(const std::vector<ExportBundle>& bundles);

}  // namespace tuner::app
