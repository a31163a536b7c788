// `export --format patch`: the tuned devices' rows, as a change to the tables in CLBlast's source.
#pragma once

#include <filesystem>

#include "tools/cli/shipment.hpp"

namespace tuner::cli {

// Both throw InputError if the folder is not CLBlast's source.
Release release_of_source(const std::filesystem::path& source);

// For `patch -p1` or `git apply` in that folder. Empty if its tables have these rows already.
std::string patch_text(const std::filesystem::path& source, const std::vector<Shipment>& shipments);

}  // namespace tuner::cli
