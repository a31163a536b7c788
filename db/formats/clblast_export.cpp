#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "db/formats/clblast.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Result {
  Configuration parameters;
  double time = 0;
};

// Files hold three decimals, and the script divides by the best time.
constexpr double least_time = 0.001;

// The stock sweep's sizes. The script refuses a file that claims others.
constexpr std::int64_t ladder_step = 64;
constexpr std::int64_t ladder_end = 2048;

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

// CLBlast's tuners report the fastest call. It is rounded as the file prints it.
double fastest_call(const std::vector<Sample>& samples) {
  const double time = std::ranges::min(samples, {}, &Sample::host_ms).host_ms;
  return std::max(std::round(time / least_time) * least_time, least_time);
}

// The script refuses a file whose alpha and beta are not spelt as in those that it already has.
std::string stock_scalar(Precision precision) {
  if (precision == Precision::f16) return "2.000000";
  return is_complex(precision) ? "2.00+0.50i" : "2.00";
}

Fields argument_fields(const ClblastFamily& family, const Problem& problem) {
  const auto scalar = stock_scalar(problem.precision);
  const auto values = overlay(problem.arguments, {{"alpha", scalar},
                                                  {"beta", scalar},
                                                  {"from", ladder_step},
                                                  {"to", ladder_end},
                                                  {"step", ladder_step}});
  Fields fields;
  for (const auto& name : family.arguments)
    fields.emplace_back("arg_" + name, to_text(values.at(name)));
  return fields;
}

// The first result is the winner.
std::string file_text(const Subject& subject, const ClblastFamily& family, const ClblastPart& part,
                      const Configuration& winner, const std::vector<Result>& results) {
  const auto precision = subject.problem.precision;
  const Fields head{{"kernel_family", family.name + part.suffix},
                    {"precision", std::to_string(number(precision))}};
  auto first =
      best_fields(part.kernel, family.is_routine ? winner : with_precision(winner, precision),
                  results.front().time);
  auto second = argument_fields(family, subject.problem);
  if (family.is_routine) std::swap(first, second);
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
                    dump(part.kernel), result.time, join(pairs, ",")));
  }
  return text + "  \"results\": [\n" + join(entries, ",\n") + "\n  ]\n}\n";
}

// Lists each configuration once, with its best time. The winner comes first, and all others are
// made slower than it.
std::vector<Result> listed(const ClblastPart& part, const std::vector<Result>& all) {
  std::vector<Result> results;
  std::map<Configuration, std::size_t> places;
  for (auto [parameters, time] : all) {
    if (!part.parameter.empty()) {
      std::erase_if(parameters, [&](const auto& item) { return item.first != part.parameter; });
      if (parameters.empty()) continue;
    }
    if (!results.empty()) time = std::max(time, results.front().time + least_time);
    const auto [place, is_new] = places.emplace(parameters, results.size());
    if (is_new) results.push_back({std::move(parameters), time});
    results[place->second].time = std::min(results[place->second].time, time);
  }
  return results;
}

// In this family `time` is a score: it grows with the square of the number of the stock tuner's
// sizes that a threshold sends down the slower path. Each counts as the nearest that was timed.
std::vector<Result> threshold_scores(const Threshold& threshold) {
  auto ladder = threshold.ladder;
  std::erase_if(ladder,
                [](const PathTiming& rung) { return !rung.direct_ms || !rung.indirect_ms; });
  const auto nearest = [&](std::int64_t side) {
    return std::ranges::min(ladder, {}, [&](const PathTiming& rung) {
      double distance = 0;
      for (const char* name : {"m", "n", "k"})
        distance +=
            std::abs(std::log(static_cast<double>(value_or<std::int64_t>(rung.shape, name, 1)) /
                              static_cast<double>(side)));
      return distance;
    });
  };
  const auto score = [&](std::int64_t size) {
    constexpr std::int64_t sizes = ladder_end / ladder_step - 1;
    double misses = 0;
    for (auto side = ladder_step; side < ladder_end; side += ladder_step) {
      const auto timing = nearest(side);
      misses += (timing.indirect_ms <= timing.direct_ms) == (side < size) ? 1 : 0;
    }
    const auto later_is_better = std::max<std::int64_t>(sizes + 1 - size / ladder_step, 1);
    return std::round(1e5 * std::pow(misses / (sizes - 1), 2) +
                      static_cast<double>(later_is_better)) *
           least_time;
  };
  std::vector<Result> results{{{{threshold.parameter, threshold.after}},
                               ladder.empty() ? least_time : score(threshold.after)}};
  for (auto size = ladder_step; size < ladder_end && !ladder.empty(); size += ladder_step) {
    results.push_back({{{threshold.parameter, size}}, score(size)});
  }
  return results;
}

std::vector<ExportedFile> files_of(const Subject& subject, const ClblastFamily& family,
                                   const std::vector<Result>& all) {
  const auto precision = subject.problem.precision;
  std::vector<ExportedFile> files;
  for (const auto& part : family.parts) {
    const auto results = listed(part, all);
    files.push_back({clblast_file_name(family.name + part.suffix, precision),
                     file_text(subject, family, part, all.front().parameters, results)});
  }
  return files;
}

}  // namespace

std::string clblast_file_name(const std::string& family, Precision precision) {
  return fmt::format("clblast_{}_{}.json", family == "trsv_routine" ? "routine_xtrsv" : family,
                     number(precision));
}

bool has_clblast_files(const Winner& winner) {
  const auto& problem = winner.subject.problem;
  const auto* family = clblast_family(problem.kernel);
  if (family == nullptr || problem.precision == Precision::unstated) return false;
  return std::ranges::all_of(family->parts, [&](const ClblastPart& part) {
    return part.parameter.empty() || winner.standing.configuration.contains(part.parameter);
  });
}

std::vector<ExportedFile> clblast_files(const Winner& winner, const std::vector<Trial>& trials,
                                        bool every_stock_file) {
  auto family = *clblast_family(winner.subject.problem.kernel);
  if (family.name == "gemm_routine" && winner.threshold && !winner.threshold->ladder.empty())
    return {clblast_threshold_file(winner)};
  if (every_stock_file) {
    for (const auto& suffix : family.other_suffixes)
      family.parts.push_back({suffix, family.parts.front().kernel});
  }
  std::vector<Result> all{{winner.standing.configuration, fastest_call(winner.standing.samples)}};
  for (const auto& trial : trials) {
    if (trial.status == Status::ok)
      all.push_back({trial.configuration, fastest_call(trial.measurements.front().samples)});
  }
  return files_of(winner.subject, family, all);
}

ExportedFile clblast_threshold_file(const Winner& winner) {
  return files_of(winner.subject, *clblast_family("gemm_routine"),
                  threshold_scores(winner.threshold.value()))
      .front();
}

}  // namespace tuner::db
