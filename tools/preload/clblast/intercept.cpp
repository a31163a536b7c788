#include "tools/preload/clblast/intercept.hpp"

#include <clblast_c.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "kernels/clblast/alignment.hpp"
#include "tools/preload/clblast/applier.hpp"
#include "tools/preload/clblast/kept_kernels.hpp"
#include "tools/preload/clblast/lifetimes.hpp"
#include "tools/preload/clblast/messages.hpp"
#include "tools/preload/clblast/native_launcher.hpp"
#include "tools/preload/clblast/tracer.hpp"
#include "tools/preload/thread_affinity.hpp"

namespace tuner::preload {
namespace {

using kernels::clblast::ScratchLease;

// None of these is ever destroyed: a program's threads may call the library while it exits.
Tracer* tracer = nullptr;
Lifetimes* lifetimes = nullptr;  // under `run`
std::atomic<const Library*> served_library = nullptr;
std::atomic<NativeLauncher*> native_launcher = nullptr;
std::string_view plan_text;
std::atomic<bool> has_given_up = false;

// A C function calls the C++ one, and one routine can call another.
thread_local bool is_inside = false;

[[gnu::constructor]] void read_environment() {
  try {
    plan_text = plan_text_from_environment();
    if (!plan_text.empty()) {
      lifetimes = new Lifetimes;
      ask_for_thread_affinity();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has outlived the program
  }
  try {
    if (const char* address = std::getenv(trace_variable)) tracer = new Tracer(address);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has outlived `trace`
  }
}

// Null unless under `run`.
Applier* applier() {
  static auto* const only = plan_text.empty() ? nullptr : new Applier(parse_plan(plan_text));
  return only;
}

struct Route {
  const Library* library = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  Applier::Choice choice;
};

void give_up(const std::exception& error) {
  has_given_up = true;
  complain(error.what());
}

const Library* library_holding(const void* hidden) {
  static const auto* const library = served_library = new Library(hidden);
  return library;
}

// What is kept for this context, or else for all.
void release_kernels(cl_context context) {
  KeptKernels::release_idle(context);
  if (auto* const made = native_launcher.load()) made->forget(context);
}

void release_what_is_kept(const Lifetimes::Ended& ended) {
  for (auto* const queue : ended.queues)
    ScratchLease::give_back(served_library.load()->memory, queue);
  for (auto* const context : ended.contexts) release_kernels(context);
}

Applier::Choice choose(const Library& library, cl_device_id device, const InterceptedCall& caught) {
  std::array<tuner_place, std::tuple_size_v<InterceptedCall::Operands>> places{};
  std::ranges::transform(caught.operands(), places.begin(),
                         [&](cl_mem buffer) { return library.place_of(buffer); });
  if (caught.kind == Kind::routine && overlaps(caught.call, places)) return {};
  auto bits = kernels::clblast::full_alignment |
              library.place_of(caught.temporary != nullptr ? *caught.temporary : nullptr).start;
  for (const auto& place : places) bits |= place.start;
  return applier()->choose(library, device, caught.call, std::size_t{1} << std::countr_zero(bits));
}

Route find_route(const InterceptedCall& caught, const void* hidden) try {
  const auto* const library = library_holding(hidden);
  Route route{library, caught.queue != nullptr ? library->device_of(*caught.queue) : caught.device};
  if (route.device == nullptr) return {};
  if (tracer != nullptr && caught.kind == Kind::routine)
    tracer->count(*library, route.device, caught.call);
  if (applier() == nullptr || caught.kind == Kind::override) return route;
  if (caught.kind == Kind::routine) {
    route.context = library->context_of(*caught.queue);
    release_what_is_kept(lifetimes->use(*caught.queue, route.context));
  }
  route.choice = choose(*library, route.device, caught);
  return route;
} catch (const std::exception& error) {
  give_up(error);
  return {};
}

void note_override(const Route& route, const InterceptedCall& caught) try {
  if (applier() != nullptr && route.device != nullptr)
    applier()->note_override(*route.library, route.device, caught.call.precision, caught.table);
} catch (const std::exception& error) {
  give_up(error);
}

// A program may lend the buffer to other calls, which get the default parameters. So it is never
// told less than without us.
int answer_in(const ParameterScope* scope, const InterceptedCall& caught, const Forward& forward) {
  const bool has_own_answer = caught.bytes != nullptr && forward() == CLBlastSuccess;
  const auto own_bytes = has_own_answer ? *caught.bytes : 0;
  const ParameterScope::Visit visit(scope);
  const int status = forward();
  if (has_own_answer) *caught.bytes = std::max(*caught.bytes, own_bytes);
  return status;
}

int call_in(const Route& route, const InterceptedCall& caught, const Forward& forward) {
  if (caught.kind != Kind::routine) return answer_in(route.choice.scope, caught, forward);
  const ParameterScope::Visit visit(route.choice.scope);
  const ScratchLease lease(route.library->memory, *caught.queue);
  const int status = forward();
  if (status != CLBlastInsufficientMemoryTemp || caught.temporary == nullptr ||
      route.choice.scope == nullptr)
    return status;
  // The program has sized its buffer by another shape, which under our sets can need less.
  auto* const own = std::exchange(*caught.temporary, nullptr);
  const int second = forward();
  *caught.temporary = own;
  return second;
}

// Nothing throws once the last kernel is enqueued, so the call can still be made.
int call_tuned(const Route& route, const InterceptedCall& caught, const Forward& forward) try {
  return call_in(route, caught, forward);
} catch (const std::exception& error) {
  give_up(error);
  return forward();
}

// These change their operand step by step. All others write it with their last kernel, so a failure
// has changed nothing.
bool can_repeat(const Call& call) { return !call.name().ends_with("2k") && call.name() != "trsm"; }

bool is_substituted(const Route& route, const InterceptedCall& caught) try {
  if (!route.choice.native || caught.kind != Kind::routine) return false;
  static auto* const made = native_launcher = new NativeLauncher(*route.library);
  return made->run(*route.choice.native, caught, route.device);
} catch (const std::exception& error) {
  give_up(error);
  return false;
}

int clear_caches(const Forward& forward) {
  const int status = forward();
  try {
    release_kernels(nullptr);
    ScratchLease::give_back(library_holding(forward.hidden)->memory);
  } catch (const std::exception& error) {
    give_up(error);
  }
  return status;
}

int carry_out(const InterceptedCall& caught, const Forward& forward) {
  if (caught.kind == Kind::clearance) return clear_caches(forward);
  const auto route = find_route(caught, forward.hidden);
  if (is_substituted(route, caught)) return CLBlastSuccess;
  const KeptKernels kept(route.context);
  if (route.choice.scope == nullptr && (!route.choice.is_tuned || caught.kind != Kind::routine)) {
    const int status = forward();
    if (caught.kind == Kind::override && status == CLBlastSuccess) note_override(route, caught);
    return status;
  }
  const int status = call_tuned(route, caught, forward);
  if (status == CLBlastSuccess || !can_repeat(caught.call)) return status;
  if (status > CLBlastNotImplemented)
    ScratchLease::give_back(route.library->memory);  // one of OpenCL's
  const int own_status = forward();
  if (own_status == CLBlastSuccess && route.choice.scope != nullptr) {
    complain(fmt::format("a tuned call of {} failed with status {}", caught.call.name(), status));
  }
  return own_status;
}

}  // namespace

int intercept(const InterceptedCall& caught, const Forward& forward) {
  if (forward.hidden == nullptr) return CLBlastNotImplemented;
  if (is_inside || has_given_up || (tracer == nullptr && lifetimes == nullptr)) return forward();
  is_inside = true;
  const int status = carry_out(caught, forward);
  is_inside = false;
  return status;
}

void note_creation(cl_context context) {
  if (lifetimes != nullptr) lifetimes->create(context);
}

void note_retain(const void* queue_or_context) {
  if (lifetimes != nullptr) lifetimes->retain(queue_or_context);
}

void note_release(cl_command_queue queue) {
  if (lifetimes != nullptr) release_what_is_kept(lifetimes->release(queue));
}

void note_release(cl_context context) {
  if (lifetimes != nullptr) release_what_is_kept(lifetimes->release(context));
}

}  // namespace tuner::preload
