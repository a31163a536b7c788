// `export --format patch`: the tuned devices' rows, as a change to the tables in CLBlast's source,
// with the changes to its code that those rows need.
#pragma once

#include "tools/app/export/clblast_source.hpp"

namespace tuner::app {

// For `patch -p1` or `git apply` in the source's folder. Empty if that has all of it already.
// Throws InputError.
std::string patch_text(ClblastSource& source, const std::vector<ExportBundle>& bundles);

}  // namespace tuner::app
