// Times sets for any of CLBlast's kernels in turns, through the library, in single precision and at
// the stock tuner's size.
//
//   race-kernel DEVICE KERNEL '{"NAME": {"TABLE": {"PARAMETER": VALUE}}}'
//
// It adds the entry "default", and prints for each its time and whether its output is the
// default's.
#include <dlfcn.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tools/dev/bench/outside.hpp"

namespace {

using namespace bench;
using enum clblast::Layout;
using enum clblast::Transpose;
using Tables = std::map<std::string, Parameters>;

constexpr int rounds = 21;
constexpr double turn_ms = 25;
constexpr std::size_t elements = std::size_t{5} << 20U;  // enough for any operand

// A routine returns only its last event, so all launches are noted on their way to the driver.
std::vector<std::pair<std::string, cl::Event>> launches;

struct Operands {
  cl_mem a;
  cl_mem b;
  cl_mem out;
  cl_command_queue* queue;
};

using Call = std::function<clblast::StatusCode(const Operands&)>;

struct Recipe {
  std::vector<Call> calls;  // the time is their geometric mean
  std::string
      timed;  // the start of the names of the kernels that count; empty for the host's clock
  Tables fixed;
};

Call omatcopy(clblast::Transpose transpose) {
  return [=](const Operands& x) {
    return clblast::Omatcopy(kColMajor, transpose, 1024, 1024, 2.0F, x.a, 0, 1024, x.out, 0, 1024,
                             x.queue);
  };
}

Call gemv(clblast::Layout layout, std::size_t offset) {
  return [=](const Operands& x) {
    return clblast::Gemv(layout, kNo, 2048, 2048, 2.0F, x.a, offset, 2048, x.b, 0, 1, 0.0F, x.out,
                         0, 1, x.queue);
  };
}

Call gemm(std::size_t n) {
  return [=](const Operands& x) {
    return clblast::Gemm(kRowMajor, kNo, kNo, n, n, n, 2.0F, x.a, 0, n, x.b, 0, n, 0.0F, x.out, 0,
                         n, x.queue);
  };
}

clblast::StatusCode padding_gemm(const Operands& x) {
  return clblast::Gemm(kColMajor, kNo, kYes, 1024, 128, 1024, 2.0F, x.a, 1, 1024, x.b, 0, 128, 0.0F,
                       x.out, 0, 1024, x.queue);
}

clblast::StatusCode axpy(const Operands& x) {
  return clblast::Axpy(4194304, 2.0F, x.a, 0, 1, x.out, 0, 1, x.queue);
}

clblast::StatusCode dot(const Operands& x) {
  return clblast::Dot<float>(2097152, x.out, 0, x.a, 0, 1, x.b, 0, 1, x.queue);
}

clblast::StatusCode ger(const Operands& x) {
  return clblast::Ger(kColMajor, 1024, 1024, 2.0F, x.a, 0, 1, x.b, 0, 1, x.out, 0, 1024, x.queue);
}

clblast::StatusCode convgemm(const Operands& x) {
  return clblast::Convgemm<float>(clblast::KernelMode::kCrossCorrelation, 32, 66, 66, 3, 3, 0, 0, 1,
                                  1, 1, 1, 32, 16, x.a, 0, x.b, 0, x.out, 0, x.queue);
}

clblast::StatusCode trsv(const Operands& x) {
  return clblast::Trsv<float>(kRowMajor, clblast::Triangle::kLower, kNo, clblast::Diagonal::kUnit,
                              1024, x.a, 0, 1024, x.out, 0, 1, x.queue);
}

Recipe recipe(const std::string& kernel) {
  const auto threshold = [](std::size_t size) {
    return Parameters{{"XGEMM_MIN_INDIRECT_SIZE", size}};
  };
  // With this, padding_gemm copies A and nothing else.
  const Parameters plain{{"GEMMK", 0}, {"KREG", 1},  {"KWG", 16}, {"KWI", 2},
                         {"MDIMA", 8}, {"MDIMC", 8}, {"MWG", 32}, {"NDIMB", 8},
                         {"NDIMC", 8}, {"NWG", 32},  {"SA", 0},   {"SB", 0},
                         {"STRM", 0},  {"STRN", 0},  {"VWM", 4},  {"VWN", 4}};
  const std::map<std::string, Recipe> all{
      {"copy", {{omatcopy(kNo)}, "Copy"}},
      {"pad", {{padding_gemm}, "CopyPadMatrix", {{"GemmRoutine", threshold(0)}, {"Xgemm", plain}}}},
      {"transpose", {{omatcopy(kYes)}, "Transpose"}},
      {"padtranspose", {{omatcopy(kConjugate)}, "TransposePadMatrix"}},
      {"xaxpy", {{axpy}, "Xaxpy"}},
      {"xdot", {{dot}, "Xdot"}},
      {"xger", {{ger}, "Xger"}},
      {"xgemv", {{gemv(kColMajor, 1)}, "Xgemv"}},
      {"xgemv_fast", {{gemv(kColMajor, 0)}, "Xgemv"}},
      {"xgemv_fast_rot", {{gemv(kRowMajor, 0)}, "Xgemv"}},
      {"xgemm_direct", {{gemm(256)}, "XgemmDirect", {{"GemmRoutine", threshold(4096)}}}},
      {"xconvgemm", {{convgemm}, "Xconvgemm"}},
      {"gemm_routine", {{gemm(128), gemm(256), gemm(512), gemm(768), gemm(1024)}}},
      {"trsv_routine", {{trsv}}}};
  return all.at(kernel);
}

class Racetrack {
 public:
  Racetrack(const cl::Device& device, Recipe recipe)
      : device_(device),
        context_(device),
        queue_(context_, device, CL_QUEUE_PROFILING_ENABLE),
        recipe_(std::move(recipe)),
        a_(filled(1.0F / 1024)),  // which keeps a triangle well-conditioned
        b_(filled(1)),
        start_(filled(1)),
        out_(filled(0)) {}

  // Over the library's own sets.
  void apply(Tables tables) {
    tables.merge(Tables(recipe_.fixed));
    for (const auto& [table, set] : tables) {
      if (!defaults_.contains(table))
        require(clblast::RetrieveParameters(device_(), table, clblast::Precision::kSingle,
                                            defaults_[table]));
    }
    for (const auto& [table, set] : defaults_) {
      require(clblast::OverrideParameters(device_(), table, clblast::Precision::kSingle,
                                          tables.contains(table) ? tables[table] : set));
    }
  }

  // After one run of each call.
  std::vector<float> output() {
    reset();
    for (const auto& call : recipe_.calls) run(call);
    std::vector<float> values(elements);
    cl::copy(queue_, out_, values.begin(), values.end());
    return values;
  }

  double turn() {
    double logs = 0;
    for (const auto& call : recipe_.calls) {
      reset();
      run(call);
      std::vector<double> times;
      for (const auto began = now_ms(); now_ms() - began < turn_ms;) times.push_back(run(call));
      logs += std::log(median(times));
    }
    return std::exp(logs / static_cast<double>(recipe_.calls.size()));
  }

 private:
  static double now_ms() {
    return std::chrono::duration<double, std::milli>(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  cl::Buffer filled(float scale) {
    auto values = random_matrix(elements);
    for (auto& value : values) value *= scale;
    return {queue_, values.begin(), values.end(), false};
  }

  void reset() {
    queue_.enqueueCopyBuffer(start_, out_, 0, 0, elements * sizeof(float));
    queue_.finish();
  }

  double run(const Call& call) {
    launches.clear();
    const double began = now_ms();
    require(call({a_(), b_(), out_(), &queue_()}));
    queue_.finish();
    if (recipe_.timed.empty()) return now_ms() - began;
    cl_ulong ns = 0;
    for (const auto& [name, event] : launches) {
      if (!name.starts_with(recipe_.timed)) continue;
      ns += event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
            event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    }
    if (ns == 0) throw std::runtime_error("the library did not launch " + recipe_.timed);
    return static_cast<double>(ns) / 1e6;
  }

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  Recipe recipe_;
  cl::Buffer a_;
  cl::Buffer b_;
  cl::Buffer start_;
  cl::Buffer out_;
  Tables defaults_;
};

nlohmann::json race(Racetrack track, std::map<std::string, Tables> entries) {
  track.apply(entries["default"]);
  const auto expected = track.output();
  nlohmann::json result;
  for (const auto& [name, tables] : entries) {
    track.apply(tables);
    result[name]["is_right"] = std::ranges::equal(
        track.output(), expected, [](float a, float b) { return std::abs(a - b) < 1e-4F; });
  }
  std::map<std::string, std::vector<double>> turns;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [name, tables] : entries) {
      track.apply(tables);
      turns[name].push_back(track.turn());
    }
  }
  for (const auto& [name, times] : turns) result[name]["ms"] = median(times);
  return result;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                         cl_uint dimensions, const size_t* offset,
                                         const size_t* global, const size_t* local, cl_uint waits,
                                         const cl_event* wait_list, cl_event* event) {
  static auto* const next =
      reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, __func__));
  cl_event own = nullptr;
  const cl_int status =
      next(queue, kernel, dimensions, offset, global, local, waits, wait_list, &own);
  if (status != CL_SUCCESS) return status;
  launches.emplace_back(cl::Kernel(kernel, true).getInfo<CL_KERNEL_FUNCTION_NAME>(),
                        cl::Event(own, event != nullptr));
  if (event != nullptr) *event = own;
  return status;
}

int main(int count, char** words) try {
  if (count != 4) throw std::runtime_error("usage: race-kernel DEVICE KERNEL ENTRIES");
  std::cout << race({find_device(std::stoul(words[1])), recipe(words[2])},
                    nlohmann::json::parse(words[3]))
            << '\n';
  launches.clear();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "race-kernel: " << error.what() << '\n';
  return 2;
}
