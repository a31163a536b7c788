#include "tools/app/programs/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "tools/app/programs/gemm_substitutes.hpp"
#include "tools/app/programs/run_plan.hpp"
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

}  // namespace

void arrange_preload(const Context& context) {
  const auto bin = fs::weakly_canonical(context.program).parent_path();
  const auto library = bin.parent_path() / "lib" / preload_name;
  if (!fs::exists(library))
    throw JobError(library.string() + " is missing; it is built with the program");
  const bool has_space = library.string().find(' ') != std::string::npos;  // that parts LD_PRELOAD
  if (has_space) append("LD_LIBRARY_PATH", library.parent_path());
  append("LD_PRELOAD", has_space ? preload_name : library.c_str());

  // AddressSanitizer refuses to start behind any other library, lest that hide a function which it
  // must see. Ours hides none of those.
  append("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void arrange_tuned_run(const Context& context, bool uses_our_gemm, bool is_verbose) {
  const auto& path = context.database;
  if (!std::filesystem::exists(path)) throw JobError("there is no database at " + path.string());
  const preload::Plan plan{
      is_verbose,
      targets_on_this_machine(context, db::Database(path, db::Access::read),
                              uses_our_gemm ? GemmBy::ours_where_faster : GemmBy::clblast),
      uses_our_gemm ? gemm_source() : ""};
  if (plan.targets.empty())
    throw JobError(path.string() + " holds no result that is verified on this machine");
  if (uses_our_gemm && std::ranges::all_of(plan.targets, [](const preload::Target& target) {
        return target.substitutes.empty();
      })) {
    log::error(
        "gemm has won no shape of a tuned workload; tune that with and without "
        "--kernel gemm");
  }
  preload::put_in_environment(plan);
  arrange_preload(context);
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

SubprocessResult supervise(const Words& program) {
  sigset_t awaited;
  sigset_t before;
  sigfillset(&awaited);
  for (const int job_control : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&awaited, job_control);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const auto restore_signals = [&, on_child = std::signal(SIGCHLD, SIG_DFL)] {
    std::signal(SIGCHLD, on_child);
    std::signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, &before, nullptr);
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
  return child.result().value();
}

}  // namespace tuner::app
