#include "tools/cli/flags/common_flags.hpp"

#include <fmt/core.h>
#include "kernels/catalogue.hpp"
#include "kernels/native/native_kernel.hpp"
#include "tools/cli/print/progress.hpp"
#include "tools/cli/signals.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

void declare_problem(ProblemFlags& problem, Flags& flags, bool takes_lists, bool has_defaults) {
  const std::string lists = takes_lists ? "; or a list such as a,b; or all" : "";
  flags.option("--kernel", "NAME", problem.kernel,
               "One of 'tuner kernels', or a T1 FILE.json" + lists);
  flags.option("--precision", "P", problem.precision,
               "16, 32, 64, 3232 or 6464, or h, s, d, c or z" + lists +
                   (has_defaults ? " (default: 32)" : ""));
  flags.heading(has_defaults ? "Sizes ('tuner kernels' shows which each has, and the defaults)"
                             : "Sizes");
  flags.option("--size", "NAME=N,...", problem.named_sizes,
               "Sizes by name, of a kernel or a T1 file; put ; between several sets");
  for (const auto& [flag, argument, help] : app::size_options()) {
    const bool is_word = !kernels::native::choices(argument).empty();
    flags.option(flag, is_word ? "NAME" : "N", problem.sizes[argument],
                 help + (is_word ? lists : ""));
  }
  for (const std::string name : {"batch_count", "kernel_h", "kernel_w"})  // as results name them
    flags.option("--" + name, "N", problem.sizes[name], "");
  flags.heading("Options");
}

}  // namespace

void CommonFlags::declare_database(Flags& flags) {
  flags.option("--db", "FILE", db,
               "The database (default: TUNER_DB, else ~/.local/share/tuner/results.db)");
}

void CommonFlags::declare(Flags& flags) {
  declare_database(flags);
  flags.toggle("--json", json, "Print one JSON value");
}

void CommonFlags::declare_library(Flags& flags) {
  flags.option("--clblast", "PATH", library, "Use this libclblast.so instead of the installed one");
}

app::Context CommonFlags::context() const {
  return {this_program, db ? std::filesystem::path(*db) : db::default_path(), library};
}

app::Context CommonFlags::job_context(bool names_problems) const {
  auto made = context();
  made.stop = catch_interrupts();
  made.observer = std::make_shared<ProgressDisplay>(names_problems);
  return made;
}

void ProblemFlags::declare(Flags& flags) { declare_problem(*this, flags, false, true); }
void ProblemFlags::declare_lists(Flags& flags) { declare_problem(*this, flags, true, true); }
void ProblemFlags::declare_as_filter(Flags& flags) { declare_problem(*this, flags, true, false); }

void ProblemFlags::declare_criterion(Flags& flags) {
  flags.option(
      "--objective", "EXPRESSION", objective,
      "What the winner has least of: time (the default), energy, or such as 'energy * time'");
  flags.toggle("--cold-cache", cold_cache, "Each run starts with the device's cache flushed");
}

app::ProblemChoice ProblemFlags::choice() const {
  app::ProblemChoice made{kernel};
  made.set_precisions(precision);
  for (const auto& [argument, text] : sizes) made.set_size(argument, text);
  made.set_named_sizes(named_sizes);
  made.set_criterion(objective, cold_cache);
  return made;
}

void DeviceFlags::declare(Flags& flags) {
  flags.option("--device", "N|NAME", device,
               "A number from 'tuner devices', or a unique part of a name");
  flags.option("--platform", "N|NAME", platform, "Count --device within this platform");
}

void SelectionFlags::declare(Flags& flags) {
  problem.declare_as_filter(flags);
  device.declare(flags);
}

app::Selection SelectionFlags::selection(const app::Context& context) const {
  return app::make_selection(context, problem.choice(), device);
}

std::string size_flags(const Shape& arguments) {
  std::vector<std::string> words;
  for (const auto& [flag, argument, help] : app::size_options()) {
    if (arguments.contains(argument))
      words.push_back(fmt::format("{} {}", flag, to_text(arguments.at(argument))));
  }
  return join(words, " ");
}

}  // namespace tuner::cli
