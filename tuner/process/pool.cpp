#include "tuner/process/pool.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>

#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"

namespace tuner {
namespace {

constexpr int tick_ms = 10;
constexpr int blocked_tick_ms = 1;

// A sleep of one tick that lasts this long means that the machine, or this process, stood still.
constexpr double standstill_s = 2;

// A shorter wait is another command's ordinary turn.
constexpr double wait_worth_telling_s = 2;

// A GPU's driver opens many contexts together no sooner than one after another. So these few start
// first, and the others while the baseline is timed.
constexpr int first_workers = 2;

constexpr int most_failed_starts = 2;
constexpr double listing_limit_s = 60;

bool is_busy(const Worker& worker) {
  return worker.phase() != Phase::idle && worker.phase() != Phase::waiting;
}

}  // namespace

Inventory list_devices(const WorkerCommand& command, StopToken stop) {
  WorkerProcess process(command);
  process.channel().send(Order(order::ListDevices{}));
  std::string cause = "the driver does not answer";
  for (const double began = uptime_s(); uptime_s() - began < listing_limit_s;) {
    pollfd readable{process.fd(), POLLIN, 0};
    poll(&readable, 1, tick_ms);
    stop.throw_if_requested();
    if (auto answer = process.channel().next_report()) {
      if (auto* inventory = std::get_if<Inventory>(&*answer)) return std::move(*inventory);
      cause = std::get<report::Fault>(*answer).cause;
      break;
    }
    if (process.channel().closed()) {
      cause = process.ending().cause + " " + process.take_output().gist;
      break;
    }
  }
  throw JobError("cannot list the devices: " + cause);
}

WorkerPool::WorkerPool(PoolOptions options, Problem problem)
    : options_(std::move(options)),
      open_{.device = options_.device, .problem = std::move(problem)},
      lock_(options_.device) {
  options_.command.has_huge_pages = !options_.device.is_cpu();
  fill();
}

WorkerPool::~WorkerPool() {
  for (auto& slot : slots_) slot.worker.process().kill();  // so that they wind down side by side
}

Worker WorkerPool::spawn(bool warms_up) const {
  return {options_.command, {open_.device, open_.problem, warms_up}, options_.size.memory_limit};
}

void WorkerPool::replace_worker(Slot& slot) {
  dying_.push_back(std::exchange(slot.worker, spawn(false)).give_up_process());
  dying_.back()->kill();
}

void WorkerPool::turn_to(const Problem& problem) {
  if (problem != open_.problem) installation_.reset();
  open_.problem = problem;
  slots_.remove_if([](const Slot& slot) { return slot.failed_starts >= most_failed_starts; });
  if (slots_.empty()) fill();
  cancel();
  dispatch();
}

void WorkerPool::fill() {
  unstarted_ = options_.size.workers;
  start_workers(first_workers);
}

void WorkerPool::start_workers(int most) {
  for (; most > 0 && unstarted_ > 0; --most, --unstarted_)
    slots_.push_back({.worker = spawn(true)});
}

const Installation& WorkerPool::installation() {
  while (!installation_) tick();
  return *installation_;
}

double WorkerPool::now() const { return uptime_s() - options_.began_s - uncounted_s_; }

bool WorkerPool::has_room() const {
  const auto idle = std::ranges::count_if(
      slots_, [](const Slot& slot) { return slot.worker.phase() == Phase::idle; });
  return idle >
         std::ranges::count_if(queue_, [&](const Task& task) { return !has_built(task.request); });
}

bool WorkerPool::has_built(const Request& request) const {
  return std::ranges::any_of(slots_,
                             [&](const Slot& slot) { return slot.worker.has_built(request); });
}

Ticket WorkerPool::submit(Request request, std::function<void()> before_launch) {
  queue_.push_back({next_ticket_, std::move(request), std::move(before_launch)});
  return next_ticket_++;
}

void WorkerPool::stop_at(double deadline_s, std::string message) {
  deadline_s_ = deadline_s;
  deadline_message_ = std::move(message);
}

// submit() only queues, so that of many requests, each can go to a worker that has built it.
std::optional<Completion> WorkerPool::wait() {
  dispatch();
  if (completions_.empty() && deadline_s_ && now() > *deadline_s_) {
    cancel();
    throw BudgetError(deadline_message_);
  }
  if (completions_.empty()) tick();
  if (completions_.empty()) return std::nullopt;
  auto completion = std::move(completions_.front());
  completions_.pop_front();
  return completion;
}

void WorkerPool::cancel() {
  queue_.clear();
  completions_.clear();
  for (auto& slot : slots_) {
    if (std::exchange(slot.task, std::nullopt)) replace_worker(slot);
  }
  arbitrate(0);
}

// Returns the time since the last call that the workers could use.
double WorkerPool::sleep() {
  std::vector<pollfd> sockets;
  for (const auto& slot : slots_) sockets.push_back({slot.worker.process().fd(), POLLIN, 0});
  const double before = uptime_s();
  poll(sockets.data(), sockets.size(), blocked_s_ ? blocked_tick_ms : tick_ms);
  options_.stop.throw_if_requested();
  const double after = uptime_s();
  const double elapsed_s = after - std::exchange(last_tick_s_, after);
  if (after - before < standstill_s) return elapsed_s;

  uncounted_s_ += after - before;
  for (auto& slot : slots_) slot.worker.disturb();
  return elapsed_s - (after - before);
}

void WorkerPool::tick() {
  const double elapsed_s = sleep();
  for (auto& slot : slots_) {
    auto event = slot.worker.advance(elapsed_s);
    if (!event) continue;
    if (auto* finished = std::get_if<report::Finished>(&*event)) {
      on_finished(slot, std::move(*finished));
    } else if (const auto* fault = std::get_if<report::Fault>(&*event)) {
      on_fault(slot, fault->cause);
    } else if (slot.worker.problem() == open_.problem) {
      slot.failed_starts = 0;
      if (!installation_) installation_ = std::get<Installation>(std::move(*event));
    }
  }
  if (installation_) start_workers(unstarted_);
  slots_.remove_if([](const Slot& slot) { return slot.failed_starts >= most_failed_starts; });
  std::erase_if(dying_, [](const auto& process) { return process->has_ended(); });
  dispatch();
  arbitrate(elapsed_s);
  const auto holds_device = [](const Slot& slot) { return slot.worker.holds_device(); };
  if (blocked_s_ || std::ranges::any_of(slots_, holds_device)) return;
  for (auto& task : queue_) task.waited_s += elapsed_s;
}

void WorkerPool::on_finished(Slot& slot, report::Finished finished) {
  auto task = std::exchange(slot.task, std::nullopt);
  // A wrong result stands whatever disturbed the worker.
  const bool try_again = task && !task->retried && slot.worker.was_disturbed() &&
                         finished.trial.status != Status::wrong_result;
  if (try_again) {
    task->retried = true;
    queue_.push_front(std::move(*task));
  } else if (task) {
    completions_.push_back({task->ticket, std::move(finished.trial)});
  }
  if (finished.tainted || slot.worker.is_worn_out()) replace_worker(slot);
}

// A slot whose workers cannot start is given up, as when a GPU has no memory for another context.
void WorkerPool::on_fault(Slot& slot, const std::string& cause) {
  log::debug("A worker has failed through no candidate's fault: {}", cause);
  if (slot.worker.phase() == Phase::starting) ++slot.failed_starts;
  auto task = std::exchange(slot.task, std::nullopt);
  const bool none_starts = std::ranges::all_of(
      slots_, [](const Slot& other) { return other.failed_starts >= most_failed_starts; });
  if (none_starts) {
    throw JobError(
        fmt::format("{} does not work, even for a new process: {}", options_.device.name, cause));
  }
  // Once workers that opened the device after the first fault have met it too, it is the request's.
  if (task && ++task->faults > capacity() + 1) {
    completions_.push_back(
        {task->ticket, {task->request.configuration, Status::launch_failed, cause}});
  } else if (task) {
    queue_.push_front(std::move(*task));
  }
  if (slot.failed_starts < most_failed_starts) replace_worker(slot);
}

void WorkerPool::announce_launch(Task& task) {
  if (task.before_launch) std::exchange(task.before_launch, nullptr)();
}

void WorkerPool::dispatch() {
  for (auto& slot : slots_) {
    if (slot.worker.phase() == Phase::idle && slot.worker.problem() != open_.problem) {
      slot.worker.open(open_);
    }
  }
  const auto start = [&](Task& task, bool where_built) {
    const bool waits = std::ranges::any_of(slots_, [&](const Slot& slot) {
      return slot.worker.is_worth_awaiting(task.request, task.waited_s);
    });
    if (waits != where_built) return false;
    const auto slot = std::ranges::find_if(slots_, [&](const Slot& candidate) {
      return candidate.worker.phase() == Phase::idle &&
             (!where_built || candidate.worker.has_built(task.request));
    });
    if (slot == slots_.end()) return false;
    if (options_.device.is_cpu()) announce_launch(task);  // there, building launches too
    slot->worker.start(task.request);
    slot->task = std::move(task);
    return true;
  };
  for (const bool where_built : {true, false}) {
    for (auto task = queue_.begin(); task != queue_.end();) {
      task = start(*task, where_built) ? queue_.erase(task) : task + 1;
    }
  }
}

// Hands the device to the worker that has waited longest. On a CPU device all other work would
// disturb a timing, ours or another command's, and is suspended meanwhile.
void WorkerPool::arbitrate(double elapsed_s) {
  Slot* holder = nullptr;
  Slot* next = nullptr;
  for (auto& slot : slots_) {
    if (slot.worker.holds_device()) holder = &slot;
    if (slot.worker.phase() != Phase::waiting) continue;
    if (next == nullptr || slot.worker.phase_s() > next->worker.phase_s()) next = &slot;
  }
  const bool is_in_line = blocked_s_ && next != nullptr;
  if (holder == nullptr && !is_in_line) lock_.release();
  if (holder == nullptr && next != nullptr && lock_.try_acquire()) holder = next;

  const bool is_cpu = options_.device.is_cpu();
  const bool blocked =
      holder == nullptr && (next != nullptr || (is_cpu && lock_.is_used_by_another()));
  if (blocked_s_) uncounted_s_ += elapsed_s;
  const double before_s = blocked_s_.value_or(0);
  blocked_s_ = blocked ? std::optional(before_s + elapsed_s) : std::nullopt;
  if (blocked && before_s < wait_worth_telling_s && before_s + elapsed_s >= wait_worth_telling_s) {
    log::info("Waiting for the device, which is held by {}.", lock_.describe_holder());
  }

  for (auto& slot : slots_) {
    slot.worker.process().set_suspended(is_cpu && is_busy(slot.worker) && &slot != holder &&
                                        (holder != nullptr || blocked));
  }
  if (holder != nullptr && holder->task && !holder->worker.holds_device()) {
    announce_launch(*holder->task);
    holder->worker.grant_device();
  }
}

}  // namespace tuner
