// The routes that take or give whole files. Most run the command of the same name: it can be
// stopped and limited in memory, and a file that crashes it does not take the server along.
#include <fmt/core.h>

#include <ostream>

#include "db/formats/tuner_json.hpp"
#include "db/formats/zip.hpp"
#include "tools/serve/filter.hpp"
#include "tools/serve/routes.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

struct FileKind {
  const char* type;
  const char* name;
};

constexpr const char* json_type = "application/json";
constexpr const char* text_type = "text/plain; charset=utf-8";
constexpr const char* csv_type = "text/csv; charset=utf-8";

const std::map<std::string, FileKind> exports{{"clblast", {"application/zip", "clblast.zip"}},
                                              {"json", {json_type, "results.json"}},
                                              {"csv", {csv_type, "results.csv"}},
                                              {"t4", {json_type, "t4.json"}},
                                              {"kernel-tuner", {json_type, "cache.json"}},
                                              {"header", {text_type, "clblast_tuned.h"}},
                                              {"patch", {text_type, "tuned.patch"}},
                                              {"opencl", {text_type, "tuned.h"}},
                                              {"cuda", {text_type, "tuned.h"}}};

// One of the few places for long work.
class Turn {
 public:
  explicit Turn(Service& service) : service_(service) {
    if (!service.free_commands.try_acquire_for(std::chrono::seconds(2)))
      throw Refusal(503, fmt::format("{} uploads, exports or comparisons are under way; try again",
                                     limits::commands));
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { service_.free_commands.release(); }

  [[nodiscard]] SubprocessResult run(const std::string& command, Words words) const {
    words.insert(words.begin(),
                 {service_.context.program, command, "--db=" + service_.context.database.string()});
    return Subprocess(words,
                      {.has_low_priority = true, .memory_bytes = limits::command_memory_bytes})
        .wait(limits::command_s, service_.context.stop);
  }

  [[nodiscard]] std::string output(const std::string& command, const Words& words) const {
    auto result = run(command, words);
    if (result.status != 0)
      throw Refusal(result.status == InputError::exit_status ? 400 : 422, result.complaint());
    return std::move(result.out);
  }

 private:
  Service& service_;
};

Reply compare(Call& call) {
  auto devices = call.query.take_all("device");
  auto words = Filter(call.query, {}).flags;
  const auto format = lower_case(call.query.take("format").value_or("json"));
  if (call.query.take("runs").value_or("false") != "false") words.emplace_back("--runs");
  call.query.finish();
  words.push_back("--format=" + format);
  for (const auto& device : devices) {
    if (device.starts_with('-')) throw InputError("no device's name begins with a dash");
    words.push_back(device);
  }
  return {.type = format == "json"  ? json_type
                  : format == "csv" ? csv_type
                                    : text_type,
          .body = Turn(call.service).output("compare", words)};
}

Reply export_file(Call& call) {
  auto words = Filter(call.query, call.service.present).flags;
  const auto format = lower_case(call.query.take("format").value_or("json"));
  if (const auto oldest = call.query.take("min_clblast"))
    words.push_back("--min-clblast=" + *oldest);
  call.query.finish();
  if (format == "patch") {
    if (!call.service.clblast_source)
      throw Refusal(422,
                    "a patch needs CLBlast's source; start the server with --clblast-source DIR");
    words.push_back("--source=" + *call.service.clblast_source);
  }
  const auto file = std::make_shared<TemporaryFile>();
  const bool is_folder = format == "clblast";
  const auto output = file->path().string() + (is_folder ? "s" : "");
  words.insert(words.end(), {"--format=" + format, "--output=" + output});
  static_cast<void>(Turn(call.service).output("export", words));
  if (is_folder) db::zip_folder(output, file->path());
  const auto [type, name] =
      exports.contains(format) ? exports.at(format) : FileKind{text_type, "results.txt"};
  return {.type = type,
          .file = file,
          .headers = {{"Content-Disposition", fmt::format("attachment; filename=\"{}\"", name)}}};
}

Reply download(Call& call) {
  const auto runs = call.query.take_all("run");
  call.query.finish();
  if (runs.empty()) throw InputError("run is missing; /export gives all results");
  const Turn turn(call.service);
  const auto file = std::make_shared<TemporaryFile>();
  write_file(file->path(), [&](std::ostream& out) {
    db::write_tuner_json(out, call.service.read(), {runs.begin(), runs.end()});
  });
  return {.file = file};
}

Reply upload(Call& call) {
  const auto name = call.query.take("name").value_or("upload");
  Words words{"--json", fmt::format("--source={}/{}", call.request.client, name)};
  for (const std::string flag : {"kernel", "device"}) {
    if (const auto value = call.query.take(flag); value && !value->empty())
      words.push_back(fmt::format("--{}={}", flag, *value));
  }
  call.query.finish();
  if (lower_case(call.request.header("Content-Type").value_or("")).starts_with("multipart/"))
    throw Refusal(415, "send the file as the body itself, as curl's --data-binary @FILE does");

  const TemporaryFile file;
  const Turn turn(call.service);
  write_file(file.path(), [&](std::ostream& out) {
    call.request.read_body(limits::upload_bytes, [&](std::string_view piece) { out << piece; });
  });
  words.push_back(file.path());
  SubprocessResult result;
  call.service.winners.change([&] {
    const std::scoped_lock lock(call.service.importing);
    result = turn.run("import", words);
  });
  auto totals = Json::parse(result.out, nullptr, /*allow_exceptions=*/false);
  if (totals.is_discarded()) throw Refusal(422, "the import failed: " + result.complaint());
  log::info("{} uploaded '{}' ({}): {}, {} of them new.", call.request.client, for_log(name),
            format_bytes(static_cast<double>(std::filesystem::file_size(file.path()))),
            counted(totals.at("results"), "result"), totals.at("new_results").get<std::int64_t>());
  if (result.status == 0) return json_reply(totals);
  const auto& bad = totals.at(totals.at("refused").empty() ? "skipped" : "refused").at(0);
  totals["error"] = bad.at("file").get<std::string>() + ": " + bad.at("cause").get<std::string>();
  auto reply = error_reply(400, totals["error"]);
  reply.body = json_reply(totals).body;
  return reply;
}

}  // namespace

Routes file_routes() {
  return {{"GET", "/compare", compare},
          {"GET", "/export", export_file},
          {"GET", "/results", download},
          {"POST", "/upload", upload}};
}

}  // namespace tuner::service
