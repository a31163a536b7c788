// The parameters that choose problems and devices.
#pragma once

#include "tools/app/selection.hpp"
#include "tools/serve/exchange.hpp"

namespace tuner::service {

struct Filter {
  app::Selection selection;
  Words flags;  // that say the same to a command

  // Takes kernel, precision and the sizes. No client can name a file by them.
  explicit Filter(Query& query);

  // Also takes `device`: an id, a part of a name, or the number of one of `present`.
  Filter(Query& query, const std::vector<Device>& present);
};

// In one word, so that no value can pass for a flag. The parser wants an empty one on its own.
void add_flag(Words& words, const std::string& flag, const app::Text& value);

// One of the server's own devices. Throws InputError.
Device present_device(const std::string& word, const std::vector<Device>& present);

}  // namespace tuner::service
