// Kernel Tuner's cache file.
#pragma once

#include "db/formats/document.hpp"
#include "db/formats/sheet.hpp"
#include "db/queries.hpp"

namespace tuner::db {

// Also as an interrupted run leaves it.
std::shared_ptr<Reader> kernel_tuner_reader(SheetSink sink);

void write_kernel_tuner(std::ostream& out, const Subject& subject,
                        const std::vector<Trial>& trials);

}  // namespace tuner::db
