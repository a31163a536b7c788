// Brings files into the database. Each is told apart by its content, and is stored whole or not at
// all.
#pragma once

#include "db/import_writer.hpp"

namespace tuner::db {

struct ImportedFile {
  enum class Outcome {
    stored,
    skipped,  // it holds no results
    refused,  // it is damaged
  };

  std::string name;  // within an archive: "ARCHIVE/MEMBER"
  Outcome outcome = Outcome::stored;
  std::string detail;  // the format, or else the cause
  ImportCount count;
};

// A file, an archive, or a folder with all below it.
void import_path(Database& database, const std::filesystem::path& path,
                 const ImportOptions& options,
                 const std::function<void(const ImportedFile&)>& report);

}  // namespace tuner::db
