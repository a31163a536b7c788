// T4, the results format of the Auto-Tuning Association.
#pragma once

#include "db/formats/document.hpp"
#include "db/formats/sheet.hpp"
#include "db/queries.hpp"

namespace tuner::db {

// The format names no kernel or device. Without `names`, the kernel is called after the file.
std::shared_ptr<Reader> t4_reader(SheetSink sink, SheetNames names, const std::string& file_name);

// `timestamp` is that of the latest run.
void write_t4(std::ostream& out, const Subject& subject, const std::vector<Trial>& trials,
              const std::string& timestamp);

}  // namespace tuner::db
