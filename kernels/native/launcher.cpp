#include "kernels/native/launcher.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "kernels/spec/dispatching.hpp"

namespace tuner::kernels::native {
namespace {

constexpr std::size_t most_kept_programs = 64;

// Many candidates differ only in their launches, and many shapes share their candidates.
std::shared_ptr<opencl::Program> program_for(const opencl::Queue& queue,
                                             const std::string& source) {
  static auto& kept = *new std::map<std::pair<cl_context, std::string>,
                                    std::shared_ptr<opencl::Program>>;  // outlives the driver
  if (kept.size() > most_kept_programs) kept.clear();
  auto& program = kept[{queue.context(), source}];
  if (!program) program = std::make_shared<opencl::Program>(queue, source, "");
  return program;
}

}  // namespace

Launcher::Launcher(const opencl::Queue& queue, const Variant& variant, Recipe recipe,
                   const std::vector<Arguments>& calls)
    : queue_(queue), recipe_(std::move(recipe)), table_(variant.table) {
  for (const auto& arguments : calls) {
    std::vector<Operand> integers;
    for (const auto& slot : recipe_.slots) {
      if (slot.is_integer()) integers.emplace_back(std::get<std::int64_t>(arguments.at(slot.name)));
    }
    const auto variables = recipe_.variables(std::move(integers));
    if (recipe_.requirement && !recipe_.requirement->holds(variables)) return;
    if (calls_.empty()) setup_ = {slots_of(arguments), recipe_.setup->unroll(variables)};
    calls_.push_back({slots_of(arguments), recipe_.launches->unroll(variables)});

    auto formula = recipe_.scratch_bytes.begin();
    for (std::size_t i = 0; i < recipe_.slots.size(); ++i) {
      if (recipe_.slots[i].type == Type::table) own_bytes_[i] = std::span(table_).size_bytes();
      if (recipe_.slots[i].type != Type::scratch) continue;
      const auto bytes = spec::value_of(formula++->expression, variables);
      own_bytes_[i] = std::max(own_bytes_[i], static_cast<std::size_t>(bytes));
    }
  }
  program_ = program_for(queue, recipe_.definitions + variant.source());
}

std::vector<Launcher::Bytes> Launcher::slots_of(const Arguments& arguments) const {
  std::vector<Bytes> all;
  for (const auto& [type, name] : recipe_.slots) {
    const auto keep = [&bytes = all.emplace_back()](const auto& value) {
      const auto given = std::as_bytes(std::span(&value, 1));
      std::ranges::copy(given, bytes.content.begin());
      bytes.size = given.size();
    };
    if (type == Type::scratch || type == Type::table) continue;
    const auto& value = arguments.at(name);
    if (type == Type::int32) {
      keep(static_cast<cl_int>(std::get<std::int64_t>(value)));
    } else if (type == Type::real && integer(recipe_.constants, "REAL_BYTES") == sizeof(float)) {
      keep(static_cast<float>(std::get<double>(value)));
    } else {
      std::visit(keep, value);
    }
  }
  return all;
}

std::int64_t Launcher::scratch_bytes() const {
  std::size_t sum = 0;
  for (const auto& [slot, bytes] : own_bytes_) sum += bytes;
  return static_cast<std::int64_t>(sum);
}

void Launcher::launch_each_kernel_once() {
  if (!applies()) return;
  reset();
  auto call = calls_.front();
  std::set<std::string> seen;
  std::erase_if(call.dispatches, [&](const spec::Dispatch& dispatch) {
    return !seen.insert(dispatch.kernel_name).second;
  });
  launch(call, opencl::Events::none);
}

void Launcher::reset() {
  spec::on_device([&] {
    for (const auto& [slot, bytes] : own_bytes_) {
      const auto [place, is_new] = own_.try_emplace(slot, queue_, bytes);
      if (!is_new) place->second.poison();
      if (recipe_.slots[slot].type == Type::table && bytes > 0)
        place->second.write(0, std::as_bytes(std::span(table_)));
    }
  });
  if (applies()) launch(setup_, opencl::Events::none);
}

Sample Launcher::run(opencl::Events events) {
  Sample last;
  for (const auto& call : calls_) last = launch(call, events);
  return last;
}

Sample Launcher::launch(const Call& call, opencl::Events events) {
  const auto bind = [&](cl_kernel kernel, const spec::Dispatch& dispatch) {
    cl_uint index = 0;
    const auto set = [&](std::size_t size, const void* value) {
      opencl::require(clSetKernelArg(kernel, index++, size, value), "clSetKernelArg");
    };
    for (const auto& argument : dispatch.arguments) {
      const auto* slot = std::get_if<spec::ArgumentIndex>(&argument);
      if (slot == nullptr) {
        set(sizeof(cl_int), &std::get<std::int32_t>(argument));
      } else if (const auto& given = call.slots[slot->value]; given.size > 0) {
        set(given.size, given.content.data());
      } else {
        auto* const buffer = own_.at(slot->value).handle();
        set(sizeof(cl_mem), static_cast<const void*>(&buffer));
      }
    }
  };
  return spec::on_device(
      [&] { return spec::launch_all(queue_, *program_, call.dispatches, bind, events); });
}

void Launcher::require_intact() const {
  for (const auto& [slot, buffer] : own_) {
    if (const auto side = spec::on_device([&buffer = buffer] { return buffer.trespass(); }))
      throw CandidateFailure(Status::wrong_result,
                             "wrote " + *side + " " + recipe_.slots[slot].name);
  }
}

}  // namespace tuner::kernels::native
