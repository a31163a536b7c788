#pragma once

#include "db/run_record.hpp"
#include "tests/support/scratch.hpp"

namespace tests {

inline tuner::db::Subject subject() {
  return {.device = {.name = "Test GPU", .type = "GPU", .driver = "1.0"},
          .software = {.id = "abc"},
          .problem = {"xgemm", tuner::Precision::f32, tuner::parse_assignments("m=64 n=32 k=16")}};
}

inline tuner::Configuration set(std::int64_t id) { return {{"ID", id}}; }

inline tuner::Trial timed(std::int64_t id, double ms) {
  return {.configuration = set(id), .measurements = {{.samples = {{ms, ms + 1}, {ms, ms + 2}}}}};
}

inline tuner::Trial failed(std::int64_t id) {
  return {set(id), tuner::Status::wrong_result, "it's \"wrong\"; DROP TABLE trials"};
}

inline tuner::Standing standing(std::int64_t id, double ms) {
  return {
      .configuration = set(id), .time_ms = ms, .samples = timed(id, ms).measurements[0].samples};
}

}  // namespace tests
