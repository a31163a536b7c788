#include "tools/app/programs/trace.hpp"

#include <csignal>
#include <sstream>

#include "tools/app/output_guard.hpp"
#include "tools/app/programs/call_trace.hpp"
#include "tools/app/programs/capture.hpp"
#include "tools/preload/memory_file.hpp"
#include "tuner/core/clock.hpp"
#include "tuner/core/log.hpp"

namespace tuner::app {
namespace {

namespace fs = std::filesystem;

template <typename File>
File& shared_file(const char* variable) {
  const auto made = preload::create_memory_file(sizeof(File));
  setenv(variable, made.address.c_str(), 1);
  return *reinterpret_cast<File*>(made.bytes.data());
}

// So that these libraries compile their sources, and load no binaries.
constexpr std::array<std::pair<const char*, const char*>, 3> without_caches{
    {{"OPENCV_OPENCL_CACHE_ENABLE", "0"},
     {"PYOPENCL_NO_CACHE", "1"},
     {"CLESPERANTO_NO_CACHE", "1"}}};

struct CaptureSettings {
  fs::path staging;  // empty if nothing is captured
  bool only_tunable = false;
};

struct Recorded {
  Trace trace;
  const preload::TraceFile* calls;
  const preload::ProfileFile* commands;
};

Recorded run_traced(const Context& context, const TraceRequest& request,
                    const CaptureSettings& settings) {
  const EnvironmentScope scope;
  const auto& calls = shared_file<preload::TraceFile>(preload::trace_variable);
  auto& commands = shared_file<preload::ProfileFile>(preload::profile_variable);
  commands.wants_spans = request.timeline.has_value();
  commands.captures_only_tunable = settings.only_tunable;
  if (!settings.staging.empty()) {
    for (const auto& [name, value] : without_caches) setenv(name, value, 1);
  }
  if (!settings.staging.empty())
    fs::absolute(settings.staging)
        .string()
        .copy(commands.capture_folder.data(), commands.capture_folder.size() - 1);
  arrange_preload(context);
  arrange_layer(context);
  const double began_s = uptime_s();
  Trace trace{supervise(request.program, request.output), Profile(commands), count_calls(calls)};
  trace.profile.wall_s = uptime_s() - began_s;
  return {std::move(trace), &calls, &commands};
}

bool was_stopped(const SubprocessResult& ending) {
  return ending.signal == SIGINT || ending.signal == SIGTERM || ending.signal == SIGHUP;
}

Recorded record(const Context& context, const TraceRequest& request,
                const CaptureSettings& settings) {
  auto recorded = run_traced(context, request, settings);
  const auto& commands = *recorded.commands;
  if (commands.processes == 0 &&
      (!request.calls || settings.only_tunable || recorded.trace.clblast_calls > 0))
    log::warning(
        "no OpenCL call was seen. Either the program made none, or its loader ignores "
        "OPENCL_LAYERS, as ocl-icd before 2.3 and some vendors' own libOpenCL.so do.");
  if (commands.lost > 0)
    log::warning("{} commands are not in the profile, which is limited to {} kernels and sizes.",
                 commands.lost.load(), commands.activities.size());
  return recorded;
}

void note_inputs_of(const Words& program) {
  for (const auto& word : program) {
    note_input(word);
    note_input(word.substr(word.find('=') + 1));  // as in --input=FILE
  }
  const char* const path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; !program.empty() && std::getline(folders, folder, ':');)
    note_input(fs::path(folder) / program.front());
}

void keep_calls(const Recorded& recorded, const std::string& path) {
  const auto calls = recorded.trace.clblast_calls;
  if (calls == 0) explain_silence(*recorded.calls);
  if (calls == 0 && fs::exists(path)) return log::info("tuner: {} is left as it was.", path);
  const auto shapes = write_calls(*recorded.calls, path);
  if (calls > 0)
    log::info("tuner: {} of {} recorded. Next: tuner tune --workload {}", counted(calls, "call"),
              counted(shapes, "shape"), shell_quoted(path));
}

void keep_timeline(const preload::ProfileFile& file, const std::string& path) {
  write_file(path, [&](std::ostream& out) { write_timeline(out, file); });
  if (file.spans_taken > file.spans.size())
    log::warning("the timeline has only the first {} commands.", file.spans.size());
}

void keep_captures(Profile& profile, const fs::path& staging, const fs::path& folder) {
  for (auto* launch : profile.heaviest()) {
    try {
      launch->capture = Capture(staging, *launch).keep_in(folder);
      launch->why_not_captured.clear();
    } catch (const JobError& error) {
      launch->why_not_captured = error.what();
    }
  }
}

}  // namespace

Trace trace(const Context& context, const TraceRequest& request) {
  const auto guard = guard_outputs(context.database);
  note_inputs_of(request.program);
  for (const auto& file : {request.calls, request.timeline}) {
    if (file) require_output_file(*file);
  }
  if (request.calls && request.calls == request.timeline)
    throw InputError("--output and --timeline name the same file");
  std::optional<TemporaryFile> staging;  // in the same file system, so that captures can be moved
  if (request.captures) {
    require_output_folder(*request.captures);
    fs::create_directories(*request.captures);
    fs::create_directory(staging.emplace(*request.captures).path());
  }
  auto recorded = record(context, request, {staging ? staging->path() : fs::path()});
  if (request.calls) keep_calls(recorded, *request.calls);
  if (request.timeline) keep_timeline(*recorded.commands, *request.timeline);
  if (staging) keep_captures(recorded.trace.profile, staging->path(), *request.captures);
  return std::move(recorded.trace);
}

Trace trace_for_tuning(const Context& context, const TraceRequest& request,
                       const fs::path& staging) {
  auto recorded = record(context, request, {.staging = staging, .only_tunable = true});
  if (was_stopped(recorded.trace.ending)) throw Interrupted();
  if (recorded.trace.clblast_calls > 0) write_calls(*recorded.calls, *request.calls);
  return std::move(recorded.trace);
}

}  // namespace tuner::app
