#pragma once

#include <span>
#include <vector>

#include "tuner/core/trial.hpp"

namespace tuner {

enum class Clock { device, host };

// All of these need at least one value.
double median(std::vector<double> values);

// Half the interquartile range, as a fraction of the median.
double relative_spread(std::vector<double> values);

// The device's events, unless one is zero, negative or at odds with the host's clock.
Clock trusted_clock(std::span<const Sample> samples);

std::vector<double> times_ms(std::span<const Sample> samples, Clock clock);

// The median on `preferred`, or on the host's clock if the events cannot be trusted.
double median_ms(std::span<const Sample> samples, Clock preferred = Clock::device);

// Whether `a` is faster than `b` by more than chance and by enough to matter. Element i of each
// was measured in the same round, so a drifting clock cancels out; surplus rounds are ignored.
bool beats(std::span<const double> a, std::span<const double> b);

// The median over rounds of a / b.
double paired_ratio(std::span<const double> a, std::span<const double> b);

// Of two values or more: their mean, and half the width of its 95% confidence interval.
std::pair<double, double> mean_with_error(const std::vector<double>& values);

// By how much a launch can differ between two processes, on the device's clock too.
inline constexpr double launch_jitter_ms = 0.00125;

// By how much a whole call of this length can differ between two processes, in every round alike,
// as the host's share of it does. No number of rounds shows a smaller gain to be real.
double process_jitter_ms(double call_ms);

}  // namespace tuner
