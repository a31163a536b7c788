// The API. docs/openapi.json describes each route, and a test holds the two against each other.
#pragma once

#include <semaphore>

#include "tools/serve/access.hpp"
#include "tools/serve/jobs.hpp"
#include "tools/serve/limits.hpp"
#include "tools/serve/winner_cache.hpp"

namespace tuner::service {

// What all requests share.
struct Service {
  app::Context context;
  Access access;
  app::Text clblast_source;
  std::vector<Device> present;
  WinnerCache winners{context.database};
  Jobs jobs{context, present};
  std::counting_semaphore<> free_commands{limits::commands};
  std::mutex importing;
  std::mutex drawing;  // a run of a million trials takes 200 MB

  [[nodiscard]] db::Database read() const { return {context.database, db::Access::read}; }
};

struct Call {
  Service& service;
  const Request& request;
  Query query;
  std::string id;  // what stands for {id} in the route's path
};

struct Route {
  std::string method;
  std::string path;  // below api_root
  Reply (*answer)(Call&);
};

using Routes = std::vector<Route>;

// Each is in the file of its name.
Routes result_routes();
Routes file_routes();
Routes job_routes();
Routes upkeep_routes();

Reply answer(Service& service, const Request& request);

}  // namespace tuner::service
