#include "tools/cli/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kernels/catalogue.hpp"
#include "tools/cli/values.hpp"
#include "tuner/error.hpp"
#include "tuner/text.hpp"
#include "tuner/worker/pool.hpp"

namespace tuner::cli {
namespace {

bool is_number(const std::string& text) { return parse_number<std::int64_t>(text).has_value(); }

bool is_named(const Device& device, const std::string& part) {
  return lower_case(device.name + "\n" + device.board_name).find(lower_case(part)) !=
         std::string::npos;
}

std::string list_choices(const std::vector<Device>& devices, int Device::* number) {
  std::string text;
  for (const auto& device : devices) {
    text += fmt::format("\n  {}: {} ({}, platform {}: {})", device.*number, device.name,
                        device.type, device.platform_index, device.platform);
  }
  return text;
}

std::vector<Device> on_platform(const std::vector<Device>& devices, const std::string& platform) {
  auto chosen = devices;
  std::erase_if(chosen, [&](const Device& device) {
    return is_number(platform)
               ? std::to_string(device.platform_index) != platform
               : lower_case(device.platform).find(lower_case(platform)) == std::string::npos;
  });
  if (chosen.empty()) {
    throw InputError(fmt::format("no platform '{}' has a device; the devices are:{}", platform,
                                 list_choices(devices, &Device::index)));
  }
  return chosen;
}

void declare_problem(ProblemFlags& problem, Flags& flags, const std::string& precision_note,
                     const std::string& size_note) {
  flags.option("--kernel", "NAME", problem.kernel_name, "The kernel; 'tuner kernels' lists them");
  flags.option("--precision", "P", problem.precision,
               "16, 32, 64, 3232 or 6464, or h, s, d, c or z" + precision_note);
  flags.option("-m", "N", problem.m, "Rows of the result" + size_note);
  flags.option("-n", "N", problem.n, "Columns of the result" + size_note);
  flags.option("-k", "N", problem.k, "Terms of each sum" + size_note);
}

// Keeps the winners of the device that the flags name.
void filter_by_device(std::vector<db::Winner>& winners, const DeviceFlags& flags) {
  if (flags.platform || is_number(flags.device.value_or(""))) {
    const auto hardware = flags.resolve().hardware_id();
    std::erase_if(winners, [&](const db::Winner& winner) {
      return winner.subject.device.hardware_id() != hardware;
    });
  } else if (flags.device && !winners.empty()) {
    std::set<std::string> stored;
    for (const auto& winner : winners) stored.insert(winner.subject.device.name);
    std::erase_if(winners, [&](const db::Winner& winner) {
      const auto& device = winner.subject.device;
      return !is_named(device, *flags.device) && device.hardware_id() != *flags.device;
    });
    if (winners.empty()) {
      throw InputError(fmt::format("no results are stored for a device '{}'; there are some for {}",
                                   *flags.device, join({stored.begin(), stored.end()})));
    }
  }
}

}  // namespace

void CommonFlags::declare(Flags& flags) {
  flags.option("--db", "FILE", db,
               "The database (default: TUNER_DB, else ~/.local/share/tuner/results.db)");
  flags.toggle("--json", json, "Print one JSON value");
}

std::filesystem::path CommonFlags::database_path() const {
  return db ? std::filesystem::path(*db) : db::default_path();
}

void ProblemFlags::declare(Flags& flags) {
  declare_problem(*this, flags, " (default: 32)", " (default: see 'tuner kernels')");
}

void ProblemFlags::declare_as_filter(Flags& flags) { declare_problem(*this, flags, "", ""); }

const kernels::Kernel& ProblemFlags::kernel() const {
  if (kernel_name) return kernels::find_kernel(*kernel_name);
  std::vector<std::string> names;
  for (const auto* known : kernels::all_kernels()) names.push_back(known->name());
  throw InputError("--kernel is missing; choose from " + join(names));
}

Shape ProblemFlags::given_sizes() const {
  Shape sizes;
  for (const auto& [name, text] : {std::pair("m", m), std::pair("n", n), std::pair("k", k)}) {
    if (text) sizes[name] = parse_integer(std::string("-") + name, *text, 1);
  }
  return sizes;
}

Problem ProblemFlags::problem() const {
  return {.kernel = kernel().name(),
          .precision = parse_precision(precision.value_or("32")),
          .arguments = overlay(kernel().default_arguments(), given_sizes())};
}

void DeviceFlags::declare(Flags& flags) {
  flags.option("--device", "N|NAME", device,
               "A number from 'tuner devices', or a unique part of a name");
  flags.option("--platform", "N|NAME", platform, "Count --device within this platform");
}

void DeviceFlags::declare_library(Flags& flags) {
  flags.option("--clblast", "PATH", library, "Use this libclblast.so instead of the installed one");
}

WorkerCommand DeviceFlags::worker_command() const {
  if (library && !std::filesystem::is_regular_file(*library)) {
    throw InputError(
        fmt::format("--clblast must name a libclblast.so file; '{}' is none", *library));
  }
  // This path holds even if the program is replaced or deleted while it runs.
  return {.arguments = {"/proc/self/exe", worker_flag}, .preload = library.value_or("")};
}

Device DeviceFlags::resolve() const {
  const auto inventory = list_devices(worker_command());
  for (const auto& hint : inventory.hints) fmt::print(stderr, "Note: {}\n", hint);
  return choose(inventory);
}

Device DeviceFlags::choose(const Inventory& inventory) const {
  if (inventory.devices.empty()) throw JobError("there is no OpenCL device");
  const auto choices = platform ? on_platform(inventory.devices, *platform) : inventory.devices;
  const auto number = platform ? &Device::index_in_platform : &Device::index;
  const auto wanted = device.value_or("0");

  auto matches = choices;
  std::erase_if(matches, [&](const Device& d) { return std::to_string(d.*number) != wanted; });
  constexpr std::size_t shortest_model_number = 3;  // "4090" is a part of a name, "7" is not
  if (matches.empty() && (!is_number(wanted) || wanted.size() >= shortest_model_number)) {
    std::ranges::copy_if(choices, std::back_inserter(matches),
                         [&](const Device& d) { return is_named(d, wanted); });
  }
  if (matches.size() == 1) return matches.front();
  throw InputError(fmt::format("{} '{}'; choose from:{}",
                               matches.empty() ? "there is no device" : "several devices match",
                               wanted, list_choices(matches.empty() ? choices : matches, number)));
}

std::vector<db::Winner> select_winners(const db::Database& database, const ProblemFlags& problem,
                                       const DeviceFlags& device) {
  const auto kernel = problem.kernel_name ? problem.kernel().name() : "";
  const int precision = problem.precision ? number(parse_precision(*problem.precision)) : 0;
  const auto sizes = problem.given_sizes();
  auto winners = db::winners(database);
  filter_by_device(winners, device);
  std::erase_if(winners, [&](const db::Winner& winner) {
    const auto& stored = winner.subject.problem;
    return (!kernel.empty() && stored.kernel != kernel) ||
           (precision != 0 && number(stored.precision) != precision) ||
           overlay(stored.arguments, sizes) != stored.arguments;
  });
  return winners;
}

}  // namespace tuner::cli
