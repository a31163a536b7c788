// The queue of tuning jobs. Each is a `tuner tune` of its own, so one that is started again goes on
// from its trials as any command does.
//
// The queue is a file beside the database, and not a table in it: a large upload holds the
// database's lock for many seconds, and jobs must not be pushed or pulled with the results.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include <vector>

#include "tools/app/context.hpp"
#include "tuner/core/device.hpp"

namespace tuner::service {

// All functions are safe with threads, and return jobs as the API has them.
class Jobs {
 public:
  // Takes up the stored queue. Throws JobError if another server has it.
  Jobs(const app::Context& context, std::vector<Device> present);
  ~Jobs();  // stops those that run, which stay in the queue

  // These throw Refusal and InputError.
  nlohmann::json submit(const nlohmann::json& request);
  nlohmann::json cancel(const std::string& id);
  [[nodiscard]] nlohmann::json find(const std::string& id) const;

  [[nodiscard]] nlohmann::json list() const;  // the latest first

 private:
  class Queue;
  std::unique_ptr<Queue> queue_;
};

}  // namespace tuner::service
