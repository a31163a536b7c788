// The routes that remove runs and name devices.
#include "tools/app/upkeep/device_label.hpp"
#include "tools/app/upkeep/removal.hpp"
#include "tools/serve/filter.hpp"
#include "tools/serve/routes.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

Reply carry_out(Call& call, const app::RemovalRequest& request) {
  const auto dry_run = call.query.take("dry_run").value_or("false");
  call.query.finish();
  if (dry_run != "true" && dry_run != "false") throw InputError("dry_run must be true or false");
  if (!call.id.empty() && db::stored_runs(call.service.read(), call.id).empty())
    throw Refusal(404, "there is no such run");
  const auto removal = app::plan_removal(call.service.read(), request);
  if (dry_run == "true") return json_reply(app::removal_json(removal, false));
  call.service.winners.change([&] {
    db::Database database(call.service.context.database, db::Access::write);
    app::remove(database, removal);
  });
  log::info("{} removed {} with {}.", call.request.client, counted(std::ssize(removal.runs), "run"),
            counted(removal.trials, "trial"));
  return json_reply(app::removal_json(removal, true));
}

Reply remove_run(Call& call) { return carry_out(call, {.runs = {call.id}}); }

Reply remove_runs(Call& call) {
  app::RemovalRequest request;
  request.selection = Filter(call.query).selection;
  auto& device = request.selection.device_name = call.query.take("device");
  if (device && app::names_a_present_device(*device))
    device = present_device(*device, call.service.present).hardware_id();
  request.source = call.query.take("source");
  return carry_out(call, request);
}

Reply name_device(Call& call) {
  const auto label = call.query.take("label");
  call.query.finish();
  if (!label) throw InputError("label is missing; an empty one takes the name away");
  Device device;
  call.service.winners.change([&] {
    device = app::label_device(call.service.context, call.service.present, call.id, *label);
  });
  return json_reply({{"id", device.hardware_id()}, {"name", device.name}, {"label", device.label}});
}

}  // namespace

Routes upkeep_routes() {
  return {{"DELETE", "/runs", remove_runs},
          {"DELETE", "/runs/{id}", remove_run},
          {"PUT", "/devices/{id}", name_device}};
}

}  // namespace tuner::service
