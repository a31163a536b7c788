#include "tools/cli/flags/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/native/catalogue.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tools/app/child.hpp"
#include "tools/app/values.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::cli {
namespace {

bool is_number(const std::string& text) { return parse_number<std::int64_t>(text).has_value(); }

std::string list_choices(const std::vector<Device>& devices, int Device::* number) {
  std::string text;
  for (const auto& device : devices) {
    text += fmt::format("\n  {}: {} ({}, platform {}: {})", device.*number, full_name(device),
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

struct SizeFlag {
  const char* flag;  // the stock tuners'
  const char* argument;
  const char* help;
};

constexpr std::array<SizeFlag, 17> size_flag_list{
    {{"-m", "m", "Rows"},
     {"-n", "n", "Columns, or a vector's length"},
     {"-k", "k", "Terms of each of a product's sums"},
     {"--channels", "channels", "Of xconvgemm's images"},
     {"--height", "height", "Of its images"},
     {"--width", "width", "Of its images"},
     {"--kernelh", "kernel_h", "The height of its filters"},
     {"--kernelw", "kernel_w", "The width of its filters"},
     {"--num_kernels", "num_kernels", "The number of its filters"},
     {"--batch_num", "batch_count", "The number of its images, or of a solver's matrices"},
     {"--trans-a", "trans_a", "For gemm: N or T"},
     {"--trans-b", "trans_b", "For gemm: N or T"},
     {"--engine", "engine", "For rng: such as philox4x32_10, xorwow or sobol32"},
     {"--ordering", "ordering", "For rng: default, or dynamic to let tuning change the sequence"},
     {"--distribution", "distribution", "For rng: such as uniform-uint, normal-float or poisson"},
     {"--lambda", "lambda", "For rng: Poisson's mean (default: 10)"},
     {"--dimensions", "dimensions", "For rng: those of Sobol's points (default: 1)"}}};

// A word, or lambda, may be a list.
std::vector<Value> values_of(const SizeFlag& size, const std::string& text) {
  const auto words = kernels::native::choices(size.argument);
  if (words.empty() && std::string_view(size.argument) != "lambda")
    return {parse_integer(size.flag, text, 1)};
  std::vector<Value> values;
  for (const auto& item : split_list(text)) {
    const auto word = std::ranges::find(words, item, lower_case);
    if (word != words.end()) {
      values.emplace_back(*word);
    } else if (words.empty() && parse_number<double>(item).value_or(0) > 0) {
      values.emplace_back(*parse_number<double>(item));
    } else if (item == "all" && !words.empty()) {
      return {words.begin(), words.end()};
    } else {
      throw InputError(fmt::format("{} is {}, not '{}'", size.flag,
                                   words.empty() ? "a number above 0" : "one of " + join(words),
                                   item));
    }
  }
  return values;
}

void declare_problem(ProblemFlags& problem, Flags& flags, bool takes_lists, bool has_defaults) {
  const std::string lists = takes_lists ? "; or a list such as a,b; or all" : "";
  flags.option("--kernel", "NAME", problem.kernel_name,
               "One of 'tuner kernels', or a T1 FILE.json" + lists);
  flags.option("--precision", "P", problem.precision,
               "16, 32, 64, 3232 or 6464, or h, s, d, c or z" + lists +
                   (has_defaults ? " (default: 32)" : ""));
  flags.heading(has_defaults ? "Sizes ('tuner kernels' shows which each has, and the defaults)"
                             : "Sizes");
  for (const auto& [flag, argument, help] : size_flag_list) {
    const bool is_word = !kernels::native::choices(argument).empty();
    flags.option(flag, is_word ? "NAME" : "N", problem.sizes[argument],
                 help + (is_word ? lists : ""));
  }
  for (const std::string name : {"batch_count", "kernel_h", "kernel_w"})  // as results name them
    flags.option("--" + name, "N", problem.sizes[name], "");
  flags.heading("Options");
}

std::vector<const kernels::Kernel*> listed_kernels(const Text& list) {
  if (!list) throw InputError("--kernel is missing; choose from " + kernels::kernel_names());
  std::set<const kernels::Kernel*> wanted;
  for (const auto& name : split_list(*list)) {
    if (name == "all") {
      wanted.insert(kernels::all_kernels().begin(), kernels::all_kernels().end());
    } else {
      wanted.insert(&kernels::find_kernel(name));
    }
  }
  auto ordered = kernels::built_in_kernels();
  std::erase_if(ordered, [&](const kernels::Kernel* kernel) { return !wanted.contains(kernel); });
  return ordered;
}

std::string lack_of(const kernels::Kernel& kernel, Precision precision) {
  return fmt::format("{} has no {} in precision {}",
                     kernels::is_native(kernel) ? "tuner" : "CLBlast", kernel.name(),
                     number(precision));
}

void note_unused(const ProblemFlags& flags, const std::vector<Problem>& problems) {
  const bool is_rng = problems.front().precision == Precision::unstated;
  if (is_rng && flags.precision)
    fmt::print(stderr, "Note: a distribution has its own type, so --precision is ignored.\n");
  for (const auto& given : flags.given_sizes()) {
    const auto takes_it = [&](const Problem& problem) {
      return std::ranges::count(problem.arguments, given) > 0 ||
             kernels::kernel_for(problem).info().method == kernels::Method::sweep;
    };
    if (std::ranges::any_of(problems, takes_it)) continue;
    fmt::print(stderr, "Note: {} has no {}, so that is ignored.\n",
               is_rng ? "this engine in this distribution" : *flags.kernel_name,
               is_rng ? to_text(Shape{given}) : "size " + given.first);
  }
}

Text variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? Text(value) : std::nullopt;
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

std::filesystem::path CommonFlags::database_path() const {
  return db ? std::filesystem::path(*db) : db::default_path();
}

bool is_named(const Device& device, const std::string& part) {
  const auto wanted = lower_case(part);
  // A whole model also names the device of a file that states no architecture.
  if (device.architecture().empty() && wanted.ends_with(')') &&
      wanted.starts_with(lower_case(device.model_name()) + " ("))
    return true;
  return lower_case(join({device.name, device.board_name, device.model()}, "\n")).find(wanted) !=
         std::string::npos;
}

std::string full_name(const Device& device) {
  return device.architecture().empty() ? device.name : device.model();
}

bool names_a_present_device(const std::string& word) {
  constexpr std::size_t shortest_model_number = 3;
  return is_number(word) && word.size() < shortest_model_number;
}

void ProblemFlags::declare(Flags& flags) { declare_problem(*this, flags, false, true); }
void ProblemFlags::declare_lists(Flags& flags) { declare_problem(*this, flags, true, true); }
void ProblemFlags::declare_as_filter(Flags& flags) { declare_problem(*this, flags, true, false); }

std::vector<Shape> ProblemFlags::given_shapes() const {
  std::vector<Shape> shapes(1);
  for (const auto& size : size_flag_list) {
    const auto text = sizes.find(size.argument);
    if (text == sizes.end() || !text->second) continue;
    const auto values = values_of(size, *text->second);
    for (const auto& shape : std::exchange(shapes, {})) {
      for (const auto& value : values) shapes.push_back(overlay(shape, {{size.argument, value}}));
    }
  }
  return shapes;
}

std::string size_flags(const Shape& arguments) {
  std::vector<std::string> words;
  for (const auto& [flag, argument, help] : size_flag_list) {
    if (arguments.contains(argument))
      words.push_back(fmt::format("{} {}", flag, to_text(arguments.at(argument))));
  }
  return join(words, " ");
}

std::vector<Precision> ProblemFlags::precisions() const {
  std::vector<Precision> list;
  for (const auto& word : split_list(precision.value_or("32"))) {
    if (word == "all") return {all_precisions.begin(), all_precisions.end()};
    if (std::ranges::find(list, parse_precision(word)) == list.end())
      list.push_back(parse_precision(word));
  }
  return list;
}

bool ProblemFlags::names_a_file() const {
  return kernels::spec::names_a_file(kernel_name.value_or(""));
}

bool ProblemFlags::is_list() const {
  if (names_a_file()) return false;
  const auto is_several = [](const Text& text) {
    const auto items = split_list(text.value_or(""));
    return items.size() > 1 || items.front() == "all";
  };
  return is_several(kernel_name) || is_several(precision) || given_shapes().size() > 1;
}

std::vector<Problem> ProblemFlags::problems() const {
  const auto given = given_sizes();
  if (names_a_file()) {
    if (precision || !given.empty())
      fmt::print(stderr,
                 "Note: {} has its own types and sizes, so those of the flags are ignored.\n",
                 *kernel_name);
    return {kernels::spec::open_t1(*kernel_name)};
  }
  std::vector<Problem> list;
  std::vector<std::string> lacking;
  for (const auto* kernel : listed_kernels(kernel_name)) {
    const auto& has = kernel->info().precisions;
    for (const auto wanted : has.front() == Precision::unstated ? has : precisions()) {
      if (std::ranges::count(has, wanted) == 0) {
        lacking.push_back(lack_of(*kernel, wanted));
        continue;
      }
      for (const auto& shape : given_shapes()) {
        const Problem problem{kernel->name(), wanted, kernel->arguments(shape)};
        if (std::ranges::count(list, problem) == 0) list.push_back(problem);
      }
    }
  }
  if (list.empty())
    throw InputError(join(lacking, "; ") + "; 'tuner kernels' lists the precisions");
  if (!lacking.empty()) fmt::print(stderr, "Note: {}.\n", join(lacking, "; "));
  note_unused(*this, list);
  return list;
}

Problem ProblemFlags::problem() const {
  if (is_list()) throw InputError("this takes one kernel in one precision, and no list");
  return problems().front();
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
  return {.arguments = {this_program, worker_flag}, .preload = library.value_or("")};
}

void DeviceFlags::point_at(const Device& wanted) {
  platform = std::to_string(wanted.platform_index);
  device = std::to_string(wanted.index_in_platform);
}

bool DeviceFlags::means_all() const { return lower_case(device.value_or("")) == "all"; }

std::vector<Device> DeviceFlags::all() const {
  const auto inventory = list_devices(worker_command());
  for (const auto& hint : inventory.hints) fmt::print(stderr, "Note: {}\n", hint);
  if (inventory.devices.empty()) throw JobError("there is no OpenCL device");
  return platform ? on_platform(inventory.devices, *platform) : inventory.devices;
}

Device DeviceFlags::resolve() const {
  const auto inventory = list_devices(worker_command());
  for (const auto& hint : inventory.hints) fmt::print(stderr, "Note: {}\n", hint);
  return choose(inventory);
}

Device DeviceFlags::choose(const Inventory& inventory) const {
  if (inventory.devices.empty()) throw JobError("there is no OpenCL device");
  auto within = platform ? platform : variable("CLBLAST_PLATFORM");
  if (!within && (counts_within_platform || (!device && variable("CLBLAST_DEVICE")))) within = "0";
  const auto choices = within ? on_platform(inventory.devices, *within) : inventory.devices;
  const auto number = within ? &Device::index_in_platform : &Device::index;
  const auto wanted = device.value_or(variable("CLBLAST_DEVICE").value_or("0"));

  auto matches = choices;
  std::erase_if(matches, [&](const Device& d) { return std::to_string(d.*number) != wanted; });
  if (matches.empty() && !names_a_present_device(wanted)) {
    std::ranges::copy_if(choices, std::back_inserter(matches),
                         [&](const Device& d) { return is_named(d, wanted); });
  }
  if (matches.size() == 1) return matches.front();
  throw InputError(fmt::format("{} '{}'; choose from:{}",
                               matches.empty() ? "there is no device" : "several devices match",
                               wanted, list_choices(matches.empty() ? choices : matches, number)));
}

}  // namespace tuner::cli
