// The engine's view of a kernel. An executor lives in a worker process, so it is free to crash or
// hang. It reports a bad candidate by throwing CandidateFailure; any other exception means that
// the device or the machine is at fault, and no candidate is blamed for it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tuner/core/trial.hpp"

namespace tuner {

// The software under test. Timings are reused only if `id` and `build_options` are the same.
struct Software {
  std::string id;
  std::string path;
  std::string build_options;
};

// What the user's programs get without tuning.
struct Installation {
  Software software;
  Configuration current;
  NamedValues facts;  // other settings that a kernel's description asks about
};

class CandidateFailure : public std::runtime_error {
 public:
  CandidateFailure(Status status, const std::string& cause, std::string log = "")
      : std::runtime_error(cause), status_(status), log_(std::move(log)) {}
  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] const std::string& log() const { return log_; }

 private:
  Status status_;
  std::string log_;
};

// Does something with the device held.
using WithDevice = std::function<void(const std::function<void()>&)>;

class Executor {
 public:
  virtual ~Executor() = default;

  [[nodiscard]] virtual Installation describe() const = 0;

  // Called once the parent has been told that the worker is ready, to make data that will be
  // needed.
  virtual void warm_up() {}

  // Throws if the device no longer does even the simplest work.
  virtual void probe() = 0;

  // Makes the data for these shapes, which no candidate is charged for. A shape holds only what
  // differs from the problem's own arguments.
  virtual void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) = 0;

  // Compiles what the prepared shapes launch. Runs beside other workers, without the device. Only
  // the executor knows what a mode means; the empty one is for trials.
  virtual void build(const std::string& mode) = 0;
  virtual void forget_programs() {}  // that earlier builds have left

  // After a wrong result, which may have overwritten anything on the device: lets go of all data
  // there, and returns whether it could. Otherwise the worker is replaced.
  virtual bool forget_data() { return false; }

  // The rest take an index into the prepared shapes. The first three hold the device. Others may
  // time beside check(), so it may read from the device but launches nothing.
  virtual void reset(std::size_t shape) = 0;  // poisons or restores the output
  virtual Sample run(std::size_t shape) = 0;
  virtual void collect(std::size_t shape) = 0;  // leaves the output of one run for check()
  virtual void check(std::size_t shape) = 0;

  // After check(): further runs with long work on the host between them, as a reference has.
  virtual void follow_up(std::size_t /*shape*/, const WithDevice& /*with_device*/) {}

  // Runs that are neither timed nor checked, with as few pauses as can be.
  virtual void repeat(std::size_t shape, int count) {
    for (int i = 0; i < count; ++i) run(shape);
  }

  // Whether collect() leaves the output in the problem's attachments, for Problem::judge.
  [[nodiscard]] virtual bool needs_verdict() const { return false; }

  // In all checks of the shape since it was prepared.
  [[nodiscard]] virtual std::optional<double> largest_error(std::size_t /*shape*/) const {
    return std::nullopt;
  }

  [[nodiscard]] virtual NamedValues metrics(std::size_t /*shape*/) const { return {}; }
};

}  // namespace tuner
