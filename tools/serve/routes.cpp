#include "tools/serve/routes.hpp"

#include <fmt/core.h>

#include <set>

#include "tools/serve/page.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

const Routes& all_routes() {
  static const Routes all = [] {
    Routes routes{{"GET", "/openapi.json",
                   [](Call&) { return Reply{.body = std::string(asset("openapi.json"))}; }}};
    for (const auto& more : {result_routes(), file_routes(), job_routes(), upkeep_routes()})
      routes.insert(routes.end(), more.begin(), more.end());
    return routes;
  }();
  return all;
}

// Returns what stands for {id}, which comes last.
std::optional<std::string> match(std::string_view pattern, std::string_view path) {
  const auto brace = pattern.find('{');
  if (brace == std::string_view::npos)
    return pattern == path ? std::optional<std::string>("") : std::nullopt;
  if (path.size() <= brace || !path.starts_with(pattern.substr(0, brace))) return std::nullopt;
  return std::string(path.substr(brace));
}

Reply front_page() {
  static const auto html = page(nullptr);
  return {.type = "text/html; charset=utf-8",
          .body = html,
          .headers = {{"Content-Security-Policy", "frame-ancestors 'none'"}}};
}

// To those without the token too.
std::optional<Reply> open_answer(Service& service, const Request& request) {
  if (request.method != "GET") return std::nullopt;
  if (request.path == "/") return front_page();
  if (request.path != api_root + "/health" && request.path != "/health") return std::nullopt;
  service.winners.get();  // which fails if the database does
  return json_reply({{"status", "ok"}, {"version", TUNER_VERSION}});
}

}  // namespace

Reply answer(Service& service, const Request& request) {
  service.access.check_source(request);
  if (auto reply = open_answer(service, request)) {
    reply->is_last = service.access.token.has_value();
    return *reply;
  }
  service.access.check_token(request);

  const auto path = request.path.starts_with(api_root) ? request.path.substr(api_root.size()) : "";
  std::vector<std::string> methods;
  for (const auto& route : all_routes()) {
    const auto id = match(route.path, path);
    if (!id) continue;
    methods.push_back(route.method);
    if (route.method != request.method) continue;
    Call call{service, request, {}, *id};
    for (const auto& [name, value] : request.parameters) call.query.add(name, value);
    return route.answer(call);
  }
  if (methods.empty()) {
    std::set<std::string> paths;
    for (const auto& route : all_routes()) paths.insert(route.path);
    throw Refusal(404, fmt::format("there is no such route; below {} they are {}", api_root,
                                   join({paths.begin(), paths.end()})));
  }
  auto reply = error_reply(405, "this route takes " + join(methods, " or "));
  reply.headers["Allow"] = join(methods);
  return reply;
}

}  // namespace tuner::service
