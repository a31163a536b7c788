#include "kernels/peaks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "configs/configs.hpp"
#include "tuner/core/log.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner::kernels::peaks {
namespace {

constexpr std::size_t chains = 12;  // as peaks.cl has
constexpr int chain_steps = 4096;
constexpr std::size_t group_items = 64;

int real_bits(Precision precision) {
  return precision == Precision::unstated ? 32 : number(precision) % 100;
}

// What the two kernels do on a device.
struct Load {
  Load(const Device& device, Precision precision) {
    const auto floats =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(device.float_vector_width)));
    width = static_cast<std::size_t>(
        std::clamp(floats * 32 / std::max(32, real_bits(precision)), 2, 16));
    items = static_cast<std::size_t>(device.compute_units) * (device.is_cpu() ? 512 : 8192);
    // Far more than the caches hold.
    bytes = std::bit_floor(static_cast<std::size_t>(
        std::min<std::int64_t>({256 << 20, device.max_allocation, device.global_memory / 16})));
  }

  [[nodiscard]] double operations() const {
    return 2.0 * chain_steps * static_cast<double>(items * chains * width);
  }

  std::size_t width;
  std::size_t items;
  std::size_t bytes;
};

class PeakExecutor final : public Executor {
 public:
  PeakExecutor(Precision precision, const Backend& backend)
      : bits_(real_bits(precision)), load_(backend.device(), precision), backend_(backend) {}

  [[nodiscard]] Installation describe() const override { return {}; }
  void probe() override { backend_.probe(); }

  void prepare(const Configuration& /*configuration*/, const std::vector<Shape>& shapes) override {
    is_bandwidth_ = shapes.front().at("peak") == Value(bandwidth);
    buffer_ = backend_.allocate(bytes());
  }

  void build(const std::string& /*mode*/) override {
    if (program_.handle) return;
    const char* real = bits_ == 16 ? "half" : bits_ == 32 ? "float" : "double";
    program_ =
        backend_.compile(std::string(embedded_config("peaks.cl")),
                         {fmt::format("-DBITS={} -DREAL={} -DWIDTH={}", bits_, real, load_.width)});
  }

  void reset(std::size_t /*shape*/) override {
    backend_.fill(buffer_, 0, bytes(), std::byte{0});
    runs_ = 0;
  }

  Sample run(std::size_t /*shape*/) override {
    KernelLaunch launch{is_bandwidth_ ? "bandwidth" : "arithmetic"};
    launch.arguments = {{"data", buffer_}, {"one", scalar_of(1.0F)}};
    launch.grid.global = {is_bandwidth_ ? load_.bytes / (4 * sizeof(float)) : load_.items, 1, 1};
    if (!is_bandwidth_) {
      launch.arguments.push_back({"steps", scalar_of(chain_steps)});
      launch.grid.local = {
          std::min(group_items, static_cast<std::size_t>(backend_.device().max_work_group_size)), 1,
          1};
    }
    ++runs_;
    return backend_.launch(program_, {&launch, 1}, Events::timed);
  }

  void collect(std::size_t /*shape*/) override {
    backend_.read(buffer_, bytes() - sizeof last_, std::as_writable_bytes(std::span(&last_, 1)));
  }

  void check(std::size_t /*shape*/) override {
    constexpr float rounding = 0.01F;
    const auto expected = static_cast<float>(is_bandwidth_ ? runs_ : 2);
    if (!(std::abs(last_ - expected) < rounding))
      throw CandidateFailure(Status::wrong_result,
                             fmt::format("it gave {}, not {}", last_, expected));
  }

 private:
  [[nodiscard]] std::size_t bytes() const {
    return is_bandwidth_ ? load_.bytes : load_.items * sizeof(float);
  }

  int bits_;
  Load load_;
  const Backend& backend_;
  CompiledProgram program_;
  Buffer buffer_;
  bool is_bandwidth_ = false;
  int runs_ = 0;
  float last_ = 0;
};

// In billions a second, or 0. The fastest run counts, since whatever disturbs a device only slows
// it.
double best_rate(Runner& runner, Precision precision, const std::string& peak, double amount) {
  const Request request{.problem = {problem_name, precision},
                        .shapes = {{{"peak", peak}}},
                        .plan = {.min_runs = 4, .settled_runs = 20, .max_runs = 20, .time_ms = 100},
                        .limits = {.build_s = 30, .run_s = 2}};
  const auto trial = run_all(runner, {request}).front();
  if (is_failure(trial.status)) {
    log::debug("The device's {} cannot be measured: {}", peak, trial.cause);
    return 0;
  }
  const auto& samples = trial.measurements.front().samples;
  return amount / std::ranges::min(times_ms(samples, trusted_clock(samples))) / 1e6;
}

}  // namespace

std::string arithmetic(Precision precision) {
  return fmt::format("gflops_{}", real_bits(precision));
}

// Where halves are slower than floats, a kernel can compute in floats.
std::map<std::string, double> measure(Runner& runner, Precision precision, const Device& device) {
  std::map<std::string, double> peaks;
  if (const auto name = arithmetic(precision); !device.peaks.contains(name)) {
    const auto rate_in = [&](Precision type) {
      return best_rate(runner, type, name, Load(device, type).operations());
    };
    peaks[name] =
        std::max(rate_in(precision), precision == Precision::f16 ? rate_in(Precision::f32) : 0);
  }
  if (!device.peaks.contains(bandwidth))
    peaks[bandwidth] = best_rate(runner, precision, bandwidth,
                                 2.0 * static_cast<double>(Load(device, precision).bytes));
  std::erase_if(peaks, [](const auto& peak) { return peak.second <= 0; });
  return peaks;
}

std::unique_ptr<Executor> make_executor(const Problem& problem, const Backend& backend) {
  return std::make_unique<PeakExecutor>(problem.precision, backend);
}

}  // namespace tuner::kernels::peaks
