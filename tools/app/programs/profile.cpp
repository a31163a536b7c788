#include "tools/app/programs/profile.hpp"

#include <algorithm>
#include <ostream>

#include "tuner/core/json.hpp"

namespace tuner::app {
namespace {

using preload::ActivityKind;

constexpr std::size_t most_heavy_launches = 16;
constexpr double least_heavy_share = 0.01;

auto taken_of(const auto& all, std::uint64_t taken) {
  return std::span(all).first(std::min<std::size_t>(taken, all.size()));
}

}  // namespace

Profile::Profile(const preload::ProfileFile& file) {
  std::map<std::tuple<std::uint64_t, std::string, std::string>, Activity> merged;
  for (const auto& each : taken_of(file.activities, file.activities_taken)) {
    if (each.count == 0) continue;
    Activity made{each.kind, each.name.data(), each.device.data(), each.key, each.shape};
    auto& activity = merged.try_emplace({made.key, made.name, made.device}, made).first->second;
    activity.count += static_cast<std::int64_t>(each.count);
    activity.total_ms += static_cast<double>(each.total_ns) / 1e6;
    if (activity.why_not_captured.empty()) activity.why_not_captured = each.why_not_captured.data();
  }
  for (auto& [key, activity] : merged) activities.push_back(std::move(activity));
  std::ranges::stable_sort(activities, std::greater(), &Activity::total_ms);
}

double Profile::total_ms(ActivityKind kind) const {
  double sum = 0;
  for (const auto& activity : activities) sum += activity.kind == kind ? activity.total_ms : 0;
  return sum;
}

std::vector<Activity*> Profile::heaviest() {
  const double least_ms = least_heavy_share * total_ms(ActivityKind::launch);
  std::vector<Activity*> heavy;
  for (auto& activity : activities) {
    if (activity.kind == ActivityKind::launch && activity.total_ms >= least_ms &&
        heavy.size() < most_heavy_launches)
      heavy.push_back(&activity);
  }
  return heavy;
}

void write_timeline(std::ostream& out, const preload::ProfileFile& file) {
  constexpr std::array categories{"kernel", "transfer", "compile"};
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::size_t> tracks;
  const char* separator = "\n";
  const auto write = [&](const Json& event) {
    out << std::exchange(separator, ",\n") << dump(event);
  };
  out << R"({"displayTimeUnit": "ms", "traceEvents": [)";
  for (const auto& span : taken_of(file.spans, file.spans_taken)) {
    if (span.end_ns == 0) continue;
    const auto [track, is_new] = tracks.try_emplace({span.process, span.track}, tracks.size() + 1);
    Json event{{"pid", span.process}, {"tid", track->second}};
    if (is_new) {
      event.update(
          {{"ph", "M"},
           {"name", "thread_name"},
           {"args",
            {{"name", span.track == 0 ? "host" : "queue " + std::to_string(track->second)}}}});
      write(event);
    }
    const auto& activity = file.activities.at(span.activity);
    const auto& shape = activity.shape;
    event.update({{"ph", "X"},
                  {"name", activity.name.data()},
                  {"cat", categories.at(static_cast<std::size_t>(activity.kind))},
                  {"ts", static_cast<double>(span.start_ns) / 1e3},
                  {"dur", static_cast<double>(span.end_ns - span.start_ns) / 1e3},
                  {"args", Json::object()}});
    if (activity.kind == ActivityKind::launch)
      event["args"] = {{"global", preload::extents_text(shape.global, shape.dimensions)},
                       {"local", preload::extents_text(shape.local, shape.dimensions)}};
    write(event);
  }
  out << "\n]}\n";
}

}  // namespace tuner::app
