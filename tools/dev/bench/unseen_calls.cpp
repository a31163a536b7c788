// What tuning gains at calls that it has not seen. Start it under `tuner run`:
//
//   unseen-calls DEVICE CALLS.csv FOLDER SECONDS
//
// Each single-precision call of the file (gemm, gemv, axpy or dot) is made in three ways, in turns,
// for SECONDS: with CLBlast's defaults, with the exported files in FOLDER, and as linked. A call
// goes on for up to ten times as long while the noise leaves open whether it loses. The three
// results must agree. It prints the time of a whole call with the defaults, and the speed-ups, as
// medians over the rounds.
#include <dlfcn.h>
#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tools/dev/bench/csv_call.hpp"

namespace {

using namespace bench;
using Tables = std::map<std::string, Parameters>;

constexpr std::size_t ways = 3;
constexpr auto single = clblast::Precision::kSingle;

Tables read_folder(const std::string& folder) {
  const std::map<std::string, std::string> tables{{"xgemm", "Xgemm"},
                                                  {"xgemm_direct", "XgemmDirect"},
                                                  {"gemm_routine", "GemmRoutine"},
                                                  {"copy", "Copy"},
                                                  {"pad", "Pad"},
                                                  {"transpose", "Transpose"},
                                                  {"padtranspose", "Padtranspose"},
                                                  {"xgemv", "Xgemv"},
                                                  {"xgemv_fast", "XgemvFast"},
                                                  {"xgemv_fast_rot", "XgemvFastRot"},
                                                  {"xaxpy", "Xaxpy"},
                                                  {"xdot", "Xdot"}};
  Tables found;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const auto file = nlohmann::json::parse(std::ifstream(entry.path()));
    auto family = file.at("kernel_family").get<std::string>();
    if (std::isdigit(family.back()) != 0) family.erase(family.rfind('_'));
    if (!tables.contains(family) || file.at("precision") != "32") continue;
    std::istringstream words(file.at("best_parameters").get<std::string>());
    for (std::string name, value; std::getline(words >> std::ws, name, '=') && words >> value;) {
      if (name != "PRECISION") found[tables.at(family)][name] = std::stoul(value);
    }
  }
  return found;
}

// Each way's median in each round.
struct Rounds {
  [[nodiscard]] std::vector<double> log_speedups(std::size_t way) const {
    std::vector<double> logs;
    for (std::size_t i = 0; i < ms[0].size(); ++i)
      logs.push_back(std::log(ms[0][i] / ms.at(way)[i]));
    return logs;
  }

  [[nodiscard]] double speedup(std::size_t way) const {
    return std::exp(median(log_speedups(way)));
  }

  // By a sign test, whether the speed-up is on one side of a loss of 3%.
  [[nodiscard]] bool is_clear(std::size_t way) const {
    double lead = 0;
    for (const double each : log_speedups(way)) lead += each > std::log(0.97) ? 1 : -1;
    return std::abs(lead) > 2 * std::sqrt(static_cast<double>(ms[0].size()));
  }

  std::array<std::vector<double>, ways> ms;
};

// The first runs after a change of parameters do not count, unless they are long ones.
double turn_ms(Call& call, bool as_linked) {
  constexpr double long_ms = 100;
  constexpr double length_ms = 3;
  constexpr double settling_ms = 0.5;
  double spent_ms = call.time_ms(as_linked);
  if (spent_ms > long_ms) return spent_ms;
  std::vector<double> times;
  while (times.empty() || spent_ms < length_ms) {
    const double ms = call.time_ms(as_linked);
    if (spent_ms + ms > settling_ms) times.push_back(ms);
    spent_ms += ms;
  }
  return median(times);
}

Rounds time_in_turns(Call& call, const std::function<void(std::size_t)>& turn_to, double seconds) {
  std::vector<float> expected;
  for (std::size_t way = 0; way < ways; ++way) {
    turn_to(way);
    if (way == 0) expected = call.result(false);
    if (way > 0 && call.result(way == 2) != expected)
      throw std::runtime_error("the results differ");
  }
  Rounds rounds;
  const auto began = Steady::now();
  for (std::size_t round = 0;; ++round) {
    for (std::size_t turn = 0; turn < ways; ++turn) {
      const auto way = (turn + round) % ways;
      turn_to(way);
      rounds.ms.at(way).push_back(turn_ms(call, way == 2));
    }
    const double spent_s = std::chrono::duration<double>(Steady::now() - began).count();
    if (spent_s > (rounds.is_clear(1) && rounds.is_clear(2) ? 1 : 10) * seconds) return rounds;
  }
}

}  // namespace

// On PoCL a program's binary takes many times as long as its build, and nothing here needs it.
// NOLINTNEXTLINE(readability-*)
cl_int clGetProgramInfo(cl_program program, cl_program_info query, size_t size, void* value,
                        size_t* size_returned) {
  if (query == CL_PROGRAM_BINARY_SIZES) *static_cast<size_t*>(value) = 1;
  if (query == CL_PROGRAM_BINARY_SIZES || query == CL_PROGRAM_BINARIES) return CL_SUCCESS;
  return reinterpret_cast<decltype(&clGetProgramInfo)>(dlsym(RTLD_NEXT, __func__))(
      program, query, size, value, size_returned);
}

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto device = find_device(std::stoul(arguments.at(0)));
  const cl::CommandQueue queue(cl::Context(device), device);
  const auto tuned = read_folder(arguments.at(2));
  Tables defaults;
  for (const auto& [table, set] : tuned)
    require(direct(&clblast::RetrieveParameters)(device(), table, single, defaults[table]));
  const auto turn_to = [&, set = direct(&clblast::OverrideParameters)](std::size_t way) {
    for (const auto& [table, values] : way == 1 ? tuned : defaults)
      require(set(device(), table, single, values));
  };
  std::ifstream file(arguments.at(1));
  std::array<std::vector<double>, ways> speedups;
  std::string row;
  for (std::getline(file, row); std::getline(file, row);) {
    Call call(queue, row);
    const auto rounds = time_in_turns(call, turn_to, std::stod(arguments.at(3)));
    for (std::size_t way = 0; way < ways; ++way) speedups.at(way).push_back(rounds.speedup(way));
    fmt::print("{:34} {:10.4f} ms  files {:5.2f}  run {:5.2f}\n", row, median(rounds.ms[0]),
               rounds.speedup(1), rounds.speedup(2));
  }
  for (const auto& [name, all] : {std::pair("files", speedups[1]), {"run", speedups[2]}}) {
    double logs = 0;
    for (const double speedup : all) logs += std::log(speedup);
    fmt::print("{}: geometric mean {:.3f}, worst {:.3f}\n", name,
               std::exp(logs / static_cast<double>(all.size())), std::ranges::min(all));
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "unseen-calls: {}\n", error.what());
  return 1;
}
