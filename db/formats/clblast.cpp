#include "db/formats/clblast.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tuner/error.hpp"
#include "tuner/json.hpp"
#include "tuner/text.hpp"

namespace tuner::db {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Result {
  Configuration parameters;
  double time = 0;
};

// Files hold three decimals, and the script divides by the best time.
constexpr double least_time = 0.001;

std::string renamed(const std::string& name, const std::map<std::string, std::string>& names) {
  const auto found = names.find(name);
  return found == names.end() ? name : found->second;
}

Fields device_fields(const Device& device) {
  const auto names = clblast_names(device);
  return {{"clblast_device_type", device.type},
          {"clblast_device_vendor", names.vendor},
          {"clblast_device_architecture", names.architecture},
          {"clblast_device_name", names.name},
          {"device", device.name},
          {"platform_vendor", device.platform_vendor},
          {"platform_version", device.platform_version},
          {"device_vendor", device.vendor},
          {"device_type", device.type},
          {"device_core_clock", std::to_string(device.clock_mhz)},
          {"device_compute_units", std::to_string(device.compute_units)},
          {"device_extra_info", device.board_name.empty() ? device.nvidia_sm : device.board_name}};
}

Configuration with_precision(const Configuration& parameters, Precision precision) {
  return overlay(parameters, {{"PRECISION", std::int64_t{number(precision)}}});
}

Fields best_fields(const std::string& kernel, const Configuration& parameters, double time) {
  return {{"best_kernel", kernel},
          {"best_time", fmt::format("{:.2f}", std::max(time, 0.01))},
          {"best_parameters", to_text(parameters)}};
}

std::string file_name(const std::string& family, Precision precision) {
  return fmt::format("clblast_{}_{}.json", family, number(precision));
}

ExportedFile file(const Subject& subject, const std::string& family, const std::string& kernel,
                  const Fields& first, const Fields& second, const std::vector<Result>& results) {
  const auto precision = subject.problem.precision;
  const Fields head{{"kernel_family", family}, {"precision", std::to_string(number(precision))}};
  std::string text = "{\n";
  for (const auto& fields : {head, first, second, device_fields(subject.device)}) {
    for (const auto& [key, value] : fields)
      text += fmt::format("  \"{}\": {},\n", key, dump(value));
  }
  std::vector<std::string> entries;
  for (const auto& result : results) {
    std::vector<std::string> pairs;
    for (const auto& [name, value] : with_precision(result.parameters, precision)) {
      pairs.push_back(dump(name) + ": " + dump(value));
    }
    entries.push_back(
        fmt::format("    {{\n      \"kernel\": {},\n      \"time\": {:.3f},\n      \"parameters\": "
                    "{{{}}}\n    }}",
                    dump(kernel), result.time, join(pairs, ",")));
  }
  return {file_name(family, precision),
          text + "  \"results\": [\n" + join(entries, ",\n") + "\n  ]\n}\n"};
}

// CLBlast's statistic, as it will be printed.
double fastest_call(const std::vector<Sample>& samples) {
  const double time = std::ranges::min(samples, {}, &Sample::host_ms).host_ms;
  return std::max(std::round(time / least_time) * least_time, least_time);
}

// The script refuses a file whose alpha and beta are not spelt as in those that it already has.
std::string stock_scalar(Precision precision) {
  if (precision == Precision::f16) return "2.000000";
  return is_complex(precision) ? "2.00+0.50i" : "2.00";
}

// Both variants go into the first family: the script pools them, and CLBlast's routine tuner
// reads only that one.
ExportedFile xgemm_file(const Winner& winner, const std::vector<Trial>& trials) {
  const auto& problem = winner.subject.problem;
  const Result best{winner.standing.configuration, fastest_call(winner.standing.samples)};
  std::vector<Result> results{best};
  for (const auto& trial : trials) {
    if (trial.status != Status::ok || trial.configuration == best.parameters) continue;
    const double time = fastest_call(trial.measurements.front().samples);
    if (time > best.time) results.push_back({trial.configuration, time});
  }
  Fields arguments;
  for (const std::string name : {"m", "n", "k"}) {
    arguments.emplace_back("arg_" + name, to_text(problem.arguments.at(name)));
  }
  arguments.emplace_back("arg_alpha", stock_scalar(problem.precision));
  arguments.emplace_back("arg_beta", stock_scalar(problem.precision));
  return file(winner.subject, "xgemm_1", "Xgemm",
              best_fields("Xgemm", with_precision(best.parameters, problem.precision), best.time),
              arguments, results);
}

// In this family `time` is a score, of which the lowest wins, and the arguments are always the
// same.
ExportedFile threshold_file(const Subject& subject, const Threshold& threshold) {
  const std::string kernel = "gemm_kernel_selection";
  const Result only{{{threshold.parameter, threshold.after}}, least_time};
  return file(subject, "gemm_routine", kernel,
              {{"arg_from", "64"}, {"arg_to", "2048"}, {"arg_step", "64"}},
              best_fields(kernel, only.parameters, only.time), {only});
}

}  // namespace

ClblastDeviceNames clblast_names(const Device& device) {
  const bool is_amd = device.has_extension("cl_amd_device_attribute_query");
  std::string architecture = device.nvidia_sm;
  if (is_amd) architecture = renamed(device.name, {{"gfx803", "Fiji"}, {"gfx900", "Vega"}});
  if (device.vendor == "QUALCOMM" && device.type == "GPU") architecture = device.c_version;

  std::string name = is_amd ? device.board_name : device.name;
  constexpr std::string_view pocl_prefix = "pthread-";
  if (const auto at = name.find(pocl_prefix); at != std::string::npos) {
    name.erase(at, pocl_prefix.size());
  }
  return {.vendor = renamed(device.vendor, {{"Intel(R) Corporation", "Intel"},
                                            {"GenuineIntel", "Intel"},
                                            {"Advanced Micro Devices, Inc.", "AMD"},
                                            {"NVIDIA Corporation", "NVIDIA"}}),
          .architecture = architecture,
          .name = name};
}

std::vector<ExportedFile> clblast_files(const Winner& winner, const std::vector<Trial>& trials) {
  if (winner.subject.problem.kernel != "xgemm") {
    throw InputError("CLBlast has no result file for " + winner.subject.problem.kernel);
  }
  std::vector<ExportedFile> files{xgemm_file(winner, trials)};
  if (winner.threshold) files.push_back(threshold_file(winner.subject, *winner.threshold));
  return files;
}

std::vector<std::string> clblast_rival_files(const Problem& problem) {
  std::vector<std::string> names;
  for (const char* family : {"xgemm_2", "xgemm_11", "xgemm_12"}) {
    names.push_back(file_name(family, problem.precision));
  }
  return names;
}

}  // namespace tuner::db
