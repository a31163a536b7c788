// What a parent and its worker say to each other: a line of JSON per message, over a socket. Both
// ends are the same program, so the form is private and has no version.
//
// The parent hands out the device. It therefore knows at every moment what each worker does, can
// hold every phase to its own limit, and frees the device when a worker dies.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "tuner/core/descriptor.hpp"
#include "tuner/core/device.hpp"
#include "tuner/job/runner.hpp"

namespace tuner {

// Where a worker finds its end of the socket.
inline constexpr int worker_socket_fd = 3;

// While it runs a candidate, a worker reports the phase again between runs, at most this often.
inline constexpr double heartbeat_s = 0.1;

enum class Phase {
  starting,  // until the device is open
  idle,
  preparing,  // host data, the probe: nothing of the candidate's
  building,
  waiting,  // for the device
  running,
  checking,
};

namespace order {
struct ListDevices {};
struct Open {
  Device device;
  Problem problem;
  bool warms_up = true;  // not one that replaces another, since it may get no further trial
};
struct Proceed {};  // the device is the worker's, until it says otherwise
struct Verdict {
  std::string fault;  // empty for a right output
};
}  // namespace order

using Order =
    std::variant<order::ListDevices, order::Open, Request, order::Proceed, order::Verdict>;

namespace report {
struct Entered {
  Phase phase = Phase::idle;
};
struct Released {};
struct Collected {  // it keeps the device, so that judging disturbs no timing
  Shape shape;
};
struct Finished {
  Trial trial;
  bool tainted = false;  // the process can no longer be trusted
};
struct Fault {  // not the candidate's
  std::string cause;
};
}  // namespace report

using Report = std::variant<Inventory, Installation, report::Entered, report::Released,
                            report::Collected, report::Finished, report::Fault>;

class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }

  // The other end has gone, or has sent nonsense. Messages that came before can still be read.
  [[nodiscard]] bool closed() const { return closed_; }

  void send(const Order& order);
  void send(const Report& report);

  std::optional<Order> await_order();   // blocks
  std::optional<Report> next_report();  // does not

 private:
  void send_line(std::string line);
  std::optional<std::string> read_line(bool block);

  Descriptor socket_;
  std::string received_;
  bool closed_ = false;
};

}  // namespace tuner
