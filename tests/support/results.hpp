// Small result files, and a database of their own to import them into.
#pragma once

#include <fmt/core.h>

#include "tests/support/program.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"

namespace tests {

// A file of the stock tuner for xaxpy. Its results have WGS = 64, 128 and so on.
inline std::string axpy_file(const std::string& device, const std::vector<double>& times,
                             int n = 4096) {
  tuner::Json file{{"kernel_family", "xaxpy"},     {"precision", "32"},
                   {"arg_n", std::to_string(n)},   {"arg_alpha", "2.00"},
                   {"clblast_device_type", "GPU"}, {"clblast_device_name", device}};
  for (std::size_t i = 0; i < times.size(); ++i) {
    file["results"].push_back(
        {{"kernel", "XaxpyFastest"},
         {"time", times[i]},
         {"parameters", {{"PRECISION", 32}, {"VW", 1}, {"WPT", 1}, {"WGS", 64U << i % 16}}}});
  }
  return file.dump(2);
}

struct Results {
  // Returns the path.
  std::string write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
    tuner::write_file(folder / name, content);
    return folder / name;
  }

  Outcome run(const std::string& line, const Words& more = {}) const {
    return run_tuner(line, more, {"TUNER_DB=" + database});
  }

  tuner::Json json(const std::string& line, Words more = {}) const {
    more.emplace_back("--json");
    const auto outcome = run(line, more);
    if (outcome.status != 0)
      throw std::runtime_error(fmt::format("'{}' failed: {}", line, outcome.err));
    return tuner::Json::parse(outcome.out);
  }

  Outcome shell(const std::string& script, const Words& environment = {}) const {
    auto all = environment;
    all.push_back("TUNER_DB=" + database);
    return Program({"/bin/sh", "-ec", "cd \"$0\"; " + script, folder.path()}, all).wait();
  }

  Scratch folder;
  std::string database = folder / "results.db";
};

}  // namespace tests
