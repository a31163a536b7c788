#include "tuner/core/threshold.hpp"
#include "tuner/core/json.hpp"

namespace tuner {

static void to_json(Json& out, const PathTiming& timing) {
  out = {{"shape", timing.shape},
         {"direct_ms", or_null(timing.direct_ms)},
         {"indirect_ms", or_null(timing.indirect_ms)},
         {"scratch_bytes", timing.scratch_bytes},
         {"failure", timing.failure}};
}

static void from_json(const Json& in, PathTiming& timing) {
  in.at("shape").get_to(timing.shape);
  if (!in.at("direct_ms").is_null()) timing.direct_ms = in.at("direct_ms");
  if (!in.at("indirect_ms").is_null()) timing.indirect_ms = in.at("indirect_ms");
  timing.scratch_bytes = in.at("scratch_bytes");
  timing.failure = in.at("failure");
}

TUNER_JSON_FIELDS(Threshold, parameter, before, after, winner_is_used, tuned_size, moved_shapes,
                  ladder)

}  // namespace tuner
