#include "tools/app/programs/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "tools/app/programs/local_sizes.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/log.hpp"

namespace tuner::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* preload_name = "libtuner-preload.so";
constexpr int not_runnable = 126;
constexpr int not_found = 127;

// Last, so that a sanitizer's runtime which the user preloads stays first.
void append(const char* variable, const std::string& item) {
  const char* before = std::getenv(variable);
  const bool is_empty = before == nullptr || *before == 0;
  setenv(variable, (is_empty ? item : before + (":" + item)).c_str(), 1);
}

fs::path installed_library(const Context& context, const char* name) {
  auto library = fs::weakly_canonical(context.program).parent_path().parent_path() / "lib" / name;
  if (!fs::exists(library))
    throw JobError(library.string() + " is missing; it is built with the program");
  return library;
}

std::map<std::string, std::string> environment_now() {
  std::map<std::string, std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view text = *each;
    if (const auto sign = text.find('='); sign != std::string_view::npos)
      variables.emplace(text.substr(0, sign), text.substr(sign + 1));
  }
  return variables;
}

}  // namespace

EnvironmentScope::EnvironmentScope() : before_(environment_now()) {}

EnvironmentScope::~EnvironmentScope() {
  for (const auto& [name, value] : environment_now()) {
    if (!before_.contains(name)) unsetenv(name.c_str());
  }
  for (const auto& [name, value] : before_) setenv(name.c_str(), value.c_str(), 1);
}

// A layer that is listed twice would call itself.
void arrange_layer(const Context& context) {
  const auto library = installed_library(context, "libtuner-layer.so").string();
  const char* listed = std::getenv("OPENCL_LAYERS");
  if (listed == nullptr || std::string_view(listed).find(library) == std::string_view::npos)
    append("OPENCL_LAYERS", library);
}

void arrange_preload(const Context& context) {
  const auto library = installed_library(context, preload_name);
  const bool has_space = library.string().find(' ') != std::string::npos;  // that parts LD_PRELOAD
  if (has_space) append("LD_LIBRARY_PATH", library.parent_path());
  append("LD_PRELOAD", has_space ? preload_name : library.c_str());

  // AddressSanitizer refuses to start behind any other library, lest that hide a function which it
  // must see. Ours hides none of those.
  append("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void arrange_tuned_run(const Context& context, Kernels allowed, bool is_verbose) {
  const auto& path = context.database;
  if (!std::filesystem::exists(path)) throw JobError("there is no database at " + path.string());
  const db::Database database(path, db::Access::read);
  const preload::Plan plan{is_verbose, targets_on_this_machine(context, database, allowed),
                           local_sizes_on_this_machine(context, database)};
  if (plan.targets.empty() && plan.local_sizes.empty())
    throw JobError(path.string() + " holds no result that is verified on this machine");
  preload::put_in_environment(plan);
  if (!plan.targets.empty()) arrange_preload(context);
  if (plan.local_sizes.empty()) return;
  arrange_layer(context);
  // The layer knows the source only of binaries that were made under it.
  const auto cache = xdg_folder("XDG_CACHE_HOME", ".cache") / "tuner/opencv";
  std::error_code unwritable;
  fs::create_directories(cache, unwritable);
  if (!unwritable) setenv("OPENCV_OPENCL_CACHE_DIR", cache.c_str(), 1);
}

int status_of(const StartError& error) {
  log::error("{}", error.what());
  return error.error_number == ENOENT ? not_found : not_runnable;
}

int become(Words program) {
  std::vector<char*> words;
  for (auto& word : program) words.push_back(word.data());
  words.push_back(nullptr);
  std::signal(SIGXFSZ, SIG_DFL);  // the one that this program ignores
  execvp(words[0], words.data());
  return status_of({program[0], errno});
}

SubprocessResult supervise(const Words& program, Output output) {
  sigset_t awaited;
  sigset_t before;
  sigfillset(&awaited);
  for (const int job_control : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&awaited, job_control);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const auto restore_signals = [&, on_child = std::signal(SIGCHLD, SIG_DFL)] {
    std::signal(SIGCHLD, on_child);
    std::signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    if (output == Output::to_standard_error) dup2(STDERR_FILENO, STDOUT_FILENO);
  };
  const Subprocess child(
      program, {.streams = SubprocessOptions::Streams::inherited, .before_exec = restore_signals});
  while (!child.has_ended()) {
    siginfo_t sent{};
    const int signal = sigwaitinfo(&awaited, &sent);
    // What the terminal sends has reached the program too.
    if (signal > 0 && signal != SIGCHLD && sent.si_code <= 0 && sent.si_pid != child.pid())
      child.signal_group(signal);
  }
  // A signal that has ended the program must not end this process before it has written its files.
  const timespec no_time{};
  while (sigtimedwait(&awaited, nullptr, &no_time) > 0) continue;
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return child.result().value();
}

}  // namespace tuner::app
