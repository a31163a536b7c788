#include "tuner/process/protocol.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "tuner/core/json.hpp"

namespace tuner {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem, kernel, precision, arguments, companions, attachments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SamplingPlan, min_runs, settled_runs, max_runs, time_ms,
                                   warm_up_ms, cutoff_ms, is_checked, check_each_run, takes_turns,
                                   is_metered, spot_check_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, problem, configuration, shapes, checked_shapes,
                                   build_mode, compiles_anew, plan)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ObservedError, shape, largest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, status, cause, measurements, errors, log)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inventory, devices, hints)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Software, id, path, build_options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Installation, software, current, facts)

namespace order {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Open, device, problem, warms_up)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, fault)
}  // namespace order

namespace report {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Entered, phase)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finished, trial, tainted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fault, cause)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Collected, shape)
}  // namespace report

namespace {

// [index of the alternative, its fields]
template <typename Message>
std::string encode(const Message& message) {
  Json line = Json::array({message.index()});
  std::visit(
      [&line]<typename Held>(const Held& held) {
        if constexpr (!std::is_empty_v<Held>) line.push_back(held);
      },
      message);
  return dump(line);
}

template <typename Message, std::size_t index = 0>
Message decode(const Json& line) {
  if constexpr (index + 1 < std::variant_size_v<Message>) {
    if (line.at(0) != index) return decode<Message, index + 1>(line);
  }
  using Held = std::variant_alternative_t<index, Message>;
  if constexpr (std::is_empty_v<Held>) {
    return Held{};
  } else {
    return line.at(1).get<Held>();
  }
}

}  // namespace

void Channel::send(const Order& order) { send_line(encode(order)); }
void Channel::send(const Report& report) { send_line(encode(report)); }

std::optional<Order> Channel::await_order() {
  const auto line = read_line(true);
  return line ? std::optional(decode<Order>(Json::parse(*line))) : std::nullopt;
}

std::optional<Report> Channel::next_report() {
  const auto line = read_line(false);
  if (!line) return std::nullopt;
  try {
    return decode<Report>(Json::parse(*line));
  } catch (const std::exception&) {
    closed_ = true;  // a candidate has overwritten the worker's memory
    received_.clear();
    return std::nullopt;
  }
}

void Channel::send_line(std::string line) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const auto sent = ::send(fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;  // the next read finds the channel closed
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<std::string> Channel::read_line(bool block) {
  std::array<char, 1U << 14U> chunk;  // NOLINT(*-member-init): filled by recv
  while (received_.find('\n') == std::string::npos) {
    if (closed_) return std::nullopt;
    const auto count = recv(fd(), chunk.data(), chunk.size(), block ? 0 : MSG_DONTWAIT);
    if (count > 0) {
      received_.append(chunk.data(), static_cast<std::size_t>(count));
    } else if (count < 0 && errno == EAGAIN) {
      return std::nullopt;
    } else if (count == 0 || errno != EINTR) {
      closed_ = true;
    }
  }
  const auto end = received_.find('\n');
  auto line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

}  // namespace tuner
