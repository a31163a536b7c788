// The tables in CLBlast's source, such as src/database/kernels/xgemm/xgemm_32.hpp. They list the
// best parameters of each device that was ever tuned for it, and no times.
#pragma once

#include "db/formats/unpack.hpp"
#include "db/import_writer.hpp"

namespace tuner::db {

inline constexpr const char* clblast_source_format = "CLBlast's source";

bool is_clblast_table(const Member& file);

// The rows that stand for all other devices of a vendor or an architecture are left out. Throws
// InputError.
void read_clblast_table(const Member& file, ImportWriter& writer);

}  // namespace tuner::db
