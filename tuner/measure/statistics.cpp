#include "tuner/measure/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace tuner {
namespace {

// Kernels run inside the host's interval; the slack is for the two clocks' resolutions.
constexpr double event_slack = 1.05;
constexpr double event_slack_ms = 0.005;

// No driver's overhead explains events that cover so little of so long a call.
constexpr double long_call_ms = 50;
constexpr double least_event_share = 0.02;

constexpr double smallest_gain = 0.005;
constexpr double one_sided_z = 1.645;  // 5%, by the normal approximation
constexpr std::size_t fewest_rounds = 3;

// A median gain this large stands even if a disturbance has cost a round.
constexpr double plain_gain = 0.25;

double quantile(const std::vector<double>& sorted, double fraction) {
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const auto above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], place - static_cast<double>(below));
}

bool is_impossible(const Sample& sample) {
  return !(sample.device_ms > 0) ||
         sample.device_ms > sample.host_ms * event_slack + event_slack_ms;
}

bool is_far_too_short(const Sample& sample) {
  return sample.host_ms > long_call_ms && sample.device_ms < sample.host_ms * least_event_share;
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return quantile(values, 0.5);
}

double relative_spread(std::vector<double> values) {
  std::ranges::sort(values);
  return (quantile(values, 0.75) - quantile(values, 0.25)) / 2 / quantile(values, 0.5);
}

Clock trusted_clock(std::span<const Sample> samples) {
  // The host can be held up once, so only a majority of short events counts against them.
  const auto too_short = std::ranges::count_if(samples, is_far_too_short);
  const bool suspect =
      std::ranges::any_of(samples, is_impossible) || 2 * too_short > std::ssize(samples);
  return suspect ? Clock::host : Clock::device;
}

std::vector<double> times_ms(std::span<const Sample> samples, Clock clock) {
  std::vector<double> times;
  times.reserve(samples.size());
  for (const auto& sample : samples) {
    times.push_back(clock == Clock::device ? sample.device_ms : sample.host_ms);
  }
  return times;
}

double median_ms(std::span<const Sample> samples, Clock preferred) {
  return median(times_ms(samples, preferred == Clock::host ? preferred : trusted_clock(samples)));
}

double paired_ratio(std::span<const double> a, std::span<const double> b) {
  std::vector<double> ratios(std::min(a.size(), b.size()));
  for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] = a[i] / b[i];
  return median(ratios);
}

bool beats(std::span<const double> a, std::span<const double> b) {
  const auto rounds = std::min(a.size(), b.size());
  double wins = 0;
  for (std::size_t i = 0; i < rounds; ++i) wins += a[i] < b[i] ? 1 : 0;
  const auto n = static_cast<double>(rounds);
  const bool passes_sign_test = wins >= (n + one_sided_z * std::sqrt(n)) / 2;
  const double needed_gain = passes_sign_test ? smallest_gain : plain_gain;
  return rounds >= fewest_rounds && paired_ratio(a, b) < 1 - needed_gain;
}

double process_jitter_ms(double call_ms) {
  constexpr double longest_on_host_ms = 0.05;
  constexpr double share = 0.1;
  return share * std::min(call_ms, longest_on_host_ms);
}

std::pair<double, double> mean_with_error(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += value / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double freedom = count - 1;
  const double student = 1.96 + 2.4 / freedom + 4.5 / (freedom * freedom);  // within 3% from 2 up
  return {mean, student * std::sqrt(squares / freedom / count)};
}

}  // namespace tuner
