#include "tools/preload/inside/intercept.hpp"

#include <clblast_c.h>

#include <cstdlib>
#include <utility>

#include "tools/preload/inside/applier.hpp"
#include "tools/preload/inside/kept_kernels.hpp"
#include "tools/preload/inside/messages.hpp"
#include "tools/preload/inside/repeats.hpp"
#include "tools/preload/inside/substitutes.hpp"
#include "tools/preload/inside/tracer.hpp"

namespace tuner::preload {
namespace {

using kernels::clblast::Loan;

// None of these is ever destroyed: a program's threads may call the library while it exits.
Tracer* tracer = nullptr;
Applier* applier = nullptr;
Repeats* const repeats = new Repeats;

std::atomic<bool> has_given_up = false;

// A C function calls the C++ one, and one routine can call another.
thread_local bool is_inside = false;

[[gnu::constructor]] void read_environment() {
  try {
    if (auto plan = plan_from_environment()) applier = new Applier(std::move(*plan));
  } catch (const std::exception&) {
    complain("the plan in the environment is damaged");
  }
  try {
    if (const char* path = std::getenv(trace_variable)) tracer = new Tracer(path);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has outlived `trace`
  }
}

struct Route {
  const Library* library = nullptr;
  cl_device_id device = nullptr;
  Applier::Choice choice;
};

void give_up(const std::exception& error) {
  has_given_up = true;
  complain(error.what());
}

const Library* library_holding(const void* hidden) {
  static const auto* const library = new Library(hidden);
  return library;
}

Route find_route(const Caught& caught, const void* hidden) try {
  const auto* const library = library_holding(hidden);
  Route route{library, caught.queue != nullptr ? library->device_of(*caught.queue) : caught.device};
  if (route.device == nullptr) return {};
  if (tracer != nullptr && caught.kind == Kind::routine)
    tracer->count(*library, route.device, caught.call);
  if (applier != nullptr && caught.kind != Kind::override)
    route.choice = applier->choose(*library, route.device, caught.call);
  return route;
} catch (const std::exception& error) {
  give_up(error);
  return {};
}

void yield(const Route& route, const Caught& caught) try {
  if (applier != nullptr && route.device != nullptr)
    applier->yield(*route.library, route.device, caught.call.precision, caught.table);
  repeats->forget();
} catch (const std::exception& error) {
  give_up(error);
}

int call_in(const Route& route, const Caught& caught, const Forward& forward) {
  const Compartment::Visit visit(route.choice.compartment);
  if (caught.kind != Kind::routine) return forward();
  const Loan loan(route.library->memory, *caught.queue);
  const int status = forward();
  if (status != CLBlastInsufficientMemoryTemp || caught.temporary == nullptr) return status;
  // The program has sized its buffer by another shape, which under our sets can need less.
  auto* const own = std::exchange(*caught.temporary, nullptr);
  const int second = forward();
  *caught.temporary = own;
  return second;
}

// Nothing throws once the last kernel is enqueued, so the call can still be made.
int call_tuned(const Route& route, const Caught& caught, const Forward& forward) try {
  const auto action = [&] { return call_in(route, caught, forward); };
  return repeats->carry_out(*route.library, *route.choice.compartment, caught,
                            {forward.hidden, action});
} catch (const std::exception& error) {
  give_up(error);
  return forward();
}

// These change their operand step by step. All others write it with their last kernel, so a failure
// has changed nothing.
bool can_repeat(const Call& call) { return !call.name().ends_with("2k") && call.name() != "trsm"; }

bool is_substituted(const Route& route, const Caught& caught) try {
  if (route.choice.substitute == nullptr || caught.kind != Kind::routine) return false;
  static auto* const substitutes = new Substitutes(*route.library, applier->gemm_source());
  return substitutes->run(*route.choice.substitute, caught, route.device);
} catch (const std::exception& error) {
  give_up(error);
  return false;
}

int clear_caches(const Forward& forward) {
  const int status = forward();
  try {
    repeats->forget();
    KeptKernels::release_idle();
    Loan::give_back(library_holding(forward.hidden)->memory);
  } catch (const std::exception& error) {
    give_up(error);
  }
  return status;
}

int carry_out(const Caught& caught, const Forward& forward) {
  if (caught.kind == Kind::clearance) return clear_caches(forward);
  const auto route = find_route(caught, forward.hidden);
  if (is_substituted(route, caught)) return CLBlastSuccess;
  const KeptKernels kept;
  if (route.choice.compartment == nullptr) {
    const int status = forward();
    if (caught.kind == Kind::override && status == CLBlastSuccess) yield(route, caught);
    return status;
  }
  const int status = call_tuned(route, caught, forward);
  if (status == CLBlastSuccess || !can_repeat(caught.call)) return status;
  if (status > CLBlastNotImplemented) Loan::give_back(route.library->memory);  // one of OpenCL's
  const int own_status = forward();
  if (own_status == CLBlastSuccess) {
    complain(fmt::format("a tuned call of {} failed with status {}", caught.call.name(), status));
  }
  return own_status;
}

}  // namespace

int intercept(const Caught& caught, const Forward& forward) {
  if (forward.hidden == nullptr) return CLBlastNotImplemented;
  if (is_inside || has_given_up || (tracer == nullptr && applier == nullptr)) return forward();
  is_inside = true;
  const int status = carry_out(caught, forward);
  is_inside = false;
  return status;
}

}  // namespace tuner::preload
