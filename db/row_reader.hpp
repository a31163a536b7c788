// Turns the columns of rows into the engine's types.
#pragma once

#include <functional>
#include <unordered_map>

#include "db/formats/json_reader.hpp"
#include "db/queries.hpp"

namespace tuner::db {

// Calls `read`, which interprets one run's rows. If it fails, an imported run is passed over, since
// it must not keep the others from being read.
void read_or_pass_over(bool is_imported, const std::function<void()>& read);

// Reads rows that have a run's columns. It caches the devices, since many runs share one.
class SubjectReader {
 public:
  explicit SubjectReader(const Database& database) : database_(database) {}

  Subject operator()(const Row& row);
  const Device& device(const std::string& row_id);

 private:
  const Database& database_;
  std::unordered_map<std::string, Device> devices_;
};

}  // namespace tuner::db
