#include "kernels/native/recipe_runner.hpp"

#include <algorithm>
#include <set>

#include "kernels/spec/launcher.hpp"

namespace tuner::kernels::native {
namespace {

constexpr std::size_t most_kept_programs = 64;

// Many candidates differ only in their launches, and many shapes share their candidates.
CompiledProgram program_for(const Backend& backend, const std::string& source) {
  // Never destroyed, since the driver may be gone by then.
  static auto& kept = *new std::map<std::pair<const Backend*, std::string>, CompiledProgram>;
  if (kept.size() > most_kept_programs) kept.clear();
  auto& program = kept[{&backend, source}];
  if (!program.handle) program = backend.compile(source, {});
  return program;
}

}  // namespace

RecipeRunner::RecipeRunner(const Backend& backend, const Variant& variant, Recipe recipe,
                           const std::vector<Arguments>& calls)
    : backend_(backend), recipe_(std::move(recipe)), table_(variant.table) {
  for (const auto& arguments : calls) {
    Shape integers;
    for (const auto& [name, value] : arguments) {
      if (const auto* whole = std::get_if<std::int64_t>(&value)) integers[name] = *whole;
    }
    const auto launches = recipe_.launches_of(integers);
    if (!launches) return;
    if (calls_.empty()) setup_ = {arguments, launches->setup};
    calls_.push_back({arguments, launches->run});
    for (std::size_t i = 0; i < recipe_.slots.size(); ++i) {
      const auto& slot = recipe_.slots[i];
      if (slot.type == Type::table) own_bytes_[i] = std::span(table_).size_bytes();
      if (slot.type != Type::scratch) continue;
      own_bytes_[i] =
          std::max(own_bytes_[i], static_cast<std::size_t>(launches->least_bytes.at(slot.name)));
    }
  }
  program_ = program_for(backend, recipe_.definitions + variant.source());
}

KernelArgument RecipeRunner::value_of(std::size_t slot, const Arguments& arguments) const {
  const auto& [type, name, unbatched] = recipe_.slots[slot];
  if (type == Type::scratch || type == Type::table) return {name, own_.at(slot).inner()};
  const auto& value = arguments.at(name);
  if (type == Type::buffer) return {name, std::get<Buffer>(value)};
  if (type == Type::real) {
    const double real = std::get<double>(value);
    const bool is_float = integer(recipe_.constants, "REAL_BYTES") == sizeof(float);
    return {name, is_float ? scalar_of(static_cast<float>(real)) : scalar_of(real)};
  }
  const auto whole = std::get<std::int64_t>(value);
  return {name,
          type == Type::int32 ? scalar_of(static_cast<std::int32_t>(whole)) : scalar_of(whole)};
}

std::int64_t RecipeRunner::scratch_bytes() const {
  std::size_t sum = 0;
  for (const auto& [slot, bytes] : own_bytes_) sum += bytes;
  return static_cast<std::int64_t>(sum);
}

void RecipeRunner::launch_each_kernel_once() {
  if (!applies()) return;
  reset();
  auto call = calls_.front();
  std::set<std::string> seen;
  std::erase_if(call.dispatches, [&](const spec::Dispatch& dispatch) {
    return !seen.insert(dispatch.kernel_name).second;
  });
  launch(call, Events::none);
}

void RecipeRunner::reset() {
  on_device([&] {
    for (const auto& [slot, bytes] : own_bytes_) {
      const auto [place, is_new] = own_.try_emplace(slot, backend_, bytes);
      if (!is_new) place->second.poison();
      if (recipe_.slots[slot].type == Type::table && bytes > 0)
        place->second.write(0, std::as_bytes(std::span(table_)));
    }
  });
  if (applies()) launch(setup_, Events::none);
}

Sample RecipeRunner::run(Events events) {
  if (own_.size() < own_bytes_.size()) reset();  // a timing without a check has had none
  Sample last;
  for (const auto& call : calls_) last = launch(call, events);
  return last;
}

Sample RecipeRunner::launch(const Call& call, Events events) const {
  std::vector<KernelArgument> values;
  for (std::size_t slot = 0; slot < recipe_.slots.size(); ++slot)
    values.push_back(value_of(slot, call.arguments));
  return spec::launch_all(backend_, program_, call.dispatches, values, events);
}

void RecipeRunner::keep_binary() const {
  if (applies()) backend_.keep_binary(program_);
}

void RecipeRunner::require_intact() const {
  for (const auto& [slot, buffer] : own_) {
    if (const auto side = on_device([&buffer = buffer] { return buffer.overrun(); }))
      throw CandidateFailure(Status::wrong_result,
                             "wrote " + *side + " " + recipe_.slots[slot].name);
  }
}

}  // namespace tuner::kernels::native
