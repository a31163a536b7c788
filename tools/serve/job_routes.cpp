#include "tools/serve/job_request.hpp"
#include "tools/serve/routes.hpp"
#include "tuner/core/json.hpp"

namespace tuner::service {
namespace {

// From the database, so that it counts what the job did before a restart too.
Json with_progress(Json job, const Service& service) {
  Json progress{{"trials", 0}, {"failed", 0}, {"best_ms", nullptr}, {"runs", Json::array()}};
  std::int64_t trials = 0;
  std::int64_t failed = 0;
  std::map<std::string, double> best_ms;  // by problem
  for (const auto& run : db::runs_of_job(service.read(), job.at("id"))) {
    trials += run.trials;
    failed += run.failed;
    progress["runs"].push_back(run.id);
    if (!run.best_ms) continue;
    auto& best = best_ms.try_emplace(to_text(run.subject.problem), *run.best_ms).first->second;
    progress["best_ms"] = best = std::min(best, *run.best_ms);
  }
  progress.update({{"trials", trials}, {"failed", failed}});
  job["progress"] = std::move(progress);
  return job;
}

Reply list(Call& call) {
  call.query.finish();
  auto jobs = call.service.jobs.list();
  for (auto& job : jobs) job.erase("result");  // each can take many kilobytes
  return json_reply(jobs);
}

Reply submit(Call& call) {
  call.query.finish();
  std::string body;
  call.request.read_body(limits::job_bytes, [&](std::string_view piece) { body += piece; });
  const auto job = call.service.jobs.submit(parse_job(body));
  auto reply = json_reply(with_progress(job, call.service), 201);
  reply.headers["Location"] = api_root + "/jobs/" + job.at("id").get<std::string>();
  return reply;
}

Reply show(Call& call) {
  call.query.finish();
  return json_reply(with_progress(call.service.jobs.find(call.id), call.service));
}

Reply cancel(Call& call) {
  call.query.finish();
  return json_reply(with_progress(call.service.jobs.cancel(call.id), call.service));
}

}  // namespace

Routes job_routes() {
  return {{"GET", "/jobs", list},
          {"POST", "/jobs", submit},
          {"GET", "/jobs/{id}", show},
          {"DELETE", "/jobs/{id}", cancel}};
}

}  // namespace tuner::service
