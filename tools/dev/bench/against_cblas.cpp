// CLBlast's Gemm and Gemv as linked, beside another library's. Start it under `tuner run`:
//
//   against-cblas DEVICE CALLS.csv LIBRARY SECONDS
//
// LIBRARY is a CBLAS library's file, or "cublas", for which the device's clock is read too.
// Each side has three turns at each call, for SECONDS in all, and their results must agree. It
// prints the medians of whole calls, and CLBlast's share of the other's speed. With SECONDS = 0 it
// only makes each of the file's calls once, in CLBlast.
#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <map>
#include <optional>
#include <thread>

#include "tools/dev/bench/csv_call.hpp"

namespace {

using namespace bench;

constexpr int turns = 3;

// A library's threads spin for a while after a call, which would slow the other side down.
constexpr auto pause_after_turn = std::chrono::milliseconds(150);

void take_turn(const std::function<void()>& action, double seconds, std::vector<double>& times_ms) {
  const auto end = Steady::now() + std::chrono::duration<double>(seconds);
  for (bool is_first = true; is_first || Steady::now() < end; is_first = false) {
    const auto began = Steady::now();
    action();
    times_ms.push_back(std::chrono::duration<double, std::milli>(Steady::now() - began).count());
  }
}

std::pair<double, double> medians_ms(Call& call, const std::function<void()>& other, double seconds,
                                     bool pauses) {
  std::vector<double> linked_ms;
  std::vector<double> other_ms;
  for (int turn = 0; turn < turns; ++turn) {
    take_turn([&] { call.time_ms(true); }, seconds / turns / 2, linked_ms);
    take_turn(other, seconds / turns / 2, other_ms);
    if (pauses) std::this_thread::sleep_for(pause_after_turn);
  }
  return {median(linked_ms), median(other_ms)};
}

std::pair<double, double> beside_cblas(Call& call, void* library, double seconds) {
  std::vector<float> output;
  const auto other = call.in_cblas(library, output);
  other();
  if (output != call.result(true)) throw std::runtime_error("the results differ");
  return medians_ms(call, other, seconds, true);
}

std::pair<double, double> beside_cublas(Call& call, const Cublas& cublas, double seconds) {
  Cublas::Buffer on_device;
  const auto enqueue = call.in_cublas(cublas, on_device);
  const auto expected = call.result(true);
  auto output = expected;
  enqueue();
  cublas.download(on_device, output);
  if (output != expected) throw std::runtime_error("the results differ");
  return medians_ms(
      call,
      [&] {
        enqueue();
        cublas.finish();
      },
      seconds, false);
}

std::string on_device_clock(const cl::CommandQueue& profiled, const std::string& row,
                            const Cublas& cublas) {
  constexpr int calls = 20;
  Call call(profiled, row);
  Cublas::Buffer output;
  const auto enqueue = call.in_cublas(cublas, output);
  std::vector<double> linked_ms;
  std::vector<double> other_ms;
  for (int turn = 0; turn < turns; ++turn) linked_ms.push_back(call.device_ms(calls));
  for (int turn = 0; turn < turns; ++turn) other_ms.push_back(cublas.device_ms(enqueue, calls));
  return fmt::format("  device {:8.4f} ms {:8.4f} ms", median(linked_ms), median(other_ms));
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto device = find_device(std::stoul(arguments.at(0)));
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  const double seconds = std::stod(arguments.at(3));
  std::optional<Cublas> cublas;
  void* library = nullptr;
  if (arguments.at(2) == "cublas") {
    if (seconds > 0) cublas.emplace();
  } else if (library = dlopen(arguments.at(2).c_str(), RTLD_NOW); library == nullptr) {
    throw std::runtime_error(dlerror());
  }
  std::ifstream file(arguments.at(1));
  std::map<std::string, std::vector<double>> shares;
  std::string row;
  for (std::getline(file, row); std::getline(file, row);) {
    if (seconds == 0) Call(queue, row).time_ms(true);
    if (seconds == 0 || !row.starts_with("gem")) continue;
    Call call(queue, row);
    const auto [linked_ms, other_ms] =
        cublas ? beside_cublas(call, *cublas, seconds) : beside_cblas(call, library, seconds);
    shares[row.substr(0, row.find(','))].push_back(other_ms / linked_ms);
    fmt::print(
        "{:34} {:10.4f} ms  other {:10.4f} ms  {:4.0f}%{}\n", row, linked_ms, other_ms,
        100 * other_ms / linked_ms,
        cublas ? on_device_clock({context, device, CL_QUEUE_PROFILING_ENABLE}, row, *cublas) : "");
  }
  for (const auto& [routine, all] : shares) {
    double logs = 0;
    for (const double share : all) logs += std::log(share);
    fmt::print("{}: geometric mean {:.0f}%, worst {:.0f}%\n", routine,
               100 * std::exp(logs / static_cast<double>(all.size())), 100 * std::ranges::min(all));
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "against-cblas: {}\n", error.what());
  return 1;
}
