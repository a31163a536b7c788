#pragma once

#include "db/formats/format.hpp"

namespace tuner::app {

// What the T1 file of a user's kernel says. Empty for any other kernel, and with a note if the file
// has moved or changed.
db::DescribedSpace described_space(const db::Subject& subject);

}  // namespace tuner::app
