// Reads a JSON file of any of the formats in one pass, without holding its long lists in memory.
//
// Keys may come in any order, so the format is known only at the end. Until then every reader that
// has a use for a list gets its items, and a reader's first error is kept for later.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "db/formats/unpack.hpp"
#include "tuner/core/error.hpp"

namespace tuner::db {

class JsonView;

// A file that is not damaged, but is of no use here.
class NoResults : public InputError {
 public:
  using InputError::InputError;
};

// Its functions throw InputError, or the JSON library's errors.
class Reader {
 public:
  virtual ~Reader() = default;

  [[nodiscard]] virtual std::string format() const = 0;

  // Whether the top-level array or object of this name is one of its lists.
  [[nodiscard]] virtual bool has_list(const std::string& key) const = 0;
  virtual void take(const std::string& list, JsonView item) = 0;

  // `head` is the file with its lists left empty.
  [[nodiscard]] virtual bool recognises(const nlohmann::json& head) const = 0;
  virtual void check_version(const nlohmann::json& /*head*/) const {
  }  // reported before other errors
  [[nodiscard]] virtual bool may_be_cut_off() const { return false; }  // within a list
  virtual void finish(const nlohmann::json& head) = 0;
};

using Readers = std::vector<std::shared_ptr<Reader>>;

// Returns the format's name. An InputError has the place and the cause, but not the file's name.
std::string read_document(const Member& file, const Readers& readers);

}  // namespace tuner::db
