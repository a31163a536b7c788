#include "tuner/measure/energy.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tuner/core/clock.hpp"

namespace tuner {
namespace {

constexpr double batch_ms = 40;  // the device waits for the host only between batches
constexpr double largest_batch = 2000;
constexpr std::size_t fewest_steps = 4;
constexpr double longest_window_s = 10;

std::vector<MeterReading> watch(const std::function<double()>& counter, double from_s) {
  std::this_thread::sleep_for(std::chrono::duration<double>(from_s - uptime_s()));
  std::vector<MeterReading> steps;
  for (double last = counter();
       steps.size() < fewest_steps || uptime_s() < from_s + meter_window_s;) {
    if (uptime_s() > from_s + longest_window_s)
      throw std::runtime_error("the energy counter stands still");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const double joules = counter();
    if (joules != last) steps.push_back({uptime_s(), last = joules});
  }
  return steps;
}

}  // namespace

double power_of(std::span<const MeterReading> steps) {
  double mean_s = 0;
  for (const auto& step : steps) mean_s += step.at_s / static_cast<double>(steps.size());
  double products = 0;
  double squares = 0;
  for (const auto& [at_s, joules] : steps) {
    products += (at_s - mean_s) * (joules - steps.front().joules);
    squares += (at_s - mean_s) * (at_s - mean_s);
  }
  return products / squares;
}

double energy_of_run(const std::function<double()>& counter, const std::function<void(int)>& repeat,
                     double run_ms) {
  const int batch = static_cast<int>(std::clamp(batch_ms / run_ms, 1.0, largest_batch));
  const double from_s = uptime_s() + meter_settling_s;
  auto steps = std::async(std::launch::async, watch, counter, from_s);
  double runs = 0;
  double took_s = 0;
  while (runs == 0 || steps.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    const double began_s = uptime_s();
    repeat(batch);
    if (uptime_s() < from_s) continue;
    runs += batch;
    took_s += uptime_s() - began_s;
  }
  return power_of(steps.get()) * took_s / runs;
}

}  // namespace tuner
