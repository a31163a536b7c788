#include "tools/preload/clblast/native_calls.hpp"

#include <clblast_c.h>

#include "kernels/native/blas/blas_call.hpp"

namespace tuner::preload {
namespace {

namespace native = kernels::native;

constexpr std::size_t most_prepared_calls = 4096;

// None if an option has no valid value, or a size is 0.
std::optional<Shape> column_major_shape(const Call& call) {
  using enum CallArgument;
  Shape shape{{"routine", std::string(call.name())}};
  for (std::size_t i = 0; i < call.fields.size(); ++i) {
    if (call.fields[i] != Call::absent) shape.emplace(field_names[i], std::int64_t{call.fields[i]});
  }
  for (const auto option : {trans_a, trans_b}) {
    if (call[option] == Call::absent) continue;
    if (call[option] < CLBlastTransposeNo || call[option] > CLBlastTransposeConjugate)
      return std::nullopt;
    shape[option == trans_a ? "trans_a" : "trans_b"] =
        call[option] == CLBlastTransposeNo ? "N" : "T";
  }
  if (call[k] == 0 || (!call.is_row_major() && call[layout] != CLBlastLayoutColMajor))
    return std::nullopt;
  shape["layout"] = call.is_row_major() ? "row" : "col";
  return native::column_major(std::move(shape));
}

tuner_call features_of(const Call& call, const Shape& shape) {
  const auto size = [&](const char* name) {
    return static_cast<std::size_t>(value_or<std::int64_t>(shape, name, 0));
  };
  const auto option = [&](const char* name) -> std::size_t {
    if (!shape.contains(name)) return 0;
    return shape.at(name) == Value("N") ? CLBlastTransposeNo : CLBlastTransposeYes;
  };
  return tuner_describe(call.routine.data(), CLBlastLayoutColMajor, option("trans_a"),
                        option("trans_b"), size("m"), size("n"), size("k"));
}

std::size_t operand_index(const std::string& name, const Call& call) {
  const bool swaps = call.is_row_major() && call.name() != "gemv";
  return std::string_view(swaps ? "bacxy" : "abcxy").find(name);
}

NativeCall::Argument argument_for(const native::Slot& slot, const native::Launches& launches,
                                  const Call& call) {
  using enum NativeCall::Argument::Kind;
  if (slot.is_integer())
    return {integer, static_cast<std::int32_t>(launches.integers.at(slot.name))};
  if (slot.type == native::Type::real) return {slot.name == "alpha" ? alpha : beta};
  if (slot.type == native::Type::scratch) return {scratch};
  return {operand, static_cast<std::int32_t>(operand_index(slot.name, call))};
}

NativeCall bind_call(const NativeProgram& program, const native::Launches& launches,
                     const Call& call) {
  const auto& recipe = program.recipe;
  NativeCall bound{.program = &program,
                   .scratch_bytes = static_cast<std::size_t>(
                       launches.least_bytes.at(recipe.scratch_bytes.front().name))};
  for (const auto& [name, elements] : recipe.extents) {
    bound.operands.push_back({operand_index(name, call), launches.least_bytes.at(name)});
  }
  for (const auto& [kernel, grid, arguments] : launches.run) {
    bound.launches.push_back({kernel, grid});
    for (const auto& argument : arguments) {
      const auto* slot = std::get_if<kernels::spec::ArgumentIndex>(&argument);
      bound.launches.back().arguments.push_back(
          slot != nullptr ? argument_for(recipe.slots[slot->value], launches, call)
                          : NativeCall::Argument{.value = std::get<std::int32_t>(argument)});
    }
  }
  return bound;
}

}  // namespace

std::shared_ptr<const NativeCall> NativeCalls::find(const Substitute& substitute,
                                                    const Call& call) {
  if (const auto known = calls_.find(call); known != calls_.end()) return known->second;
  if (calls_.size() == most_prepared_calls) calls_.clear();
  auto prepared = prepare(substitute, call);
  return calls_[call] = std::move(prepared);
}

std::shared_ptr<const NativeCall> NativeCalls::prepare(const Substitute& substitute,
                                                       const Call& call) {
  const auto shape = column_major_shape(call);
  const auto* set = shape ? substitute.set_for(features_of(call, *shape)) : nullptr;
  if (!shape || set == nullptr) return nullptr;
  const auto variant =
      native::blas_variant({substitute.kernel, static_cast<Precision>(call.precision), *shape});
  auto program = programs_.find({set, variant.definitions});
  if (program == programs_.end()) {
    Configuration values;
    for (const auto& [name, value] : *set) values[name] = static_cast<std::int64_t>(value);
    const native::Recipe recipe(variant, values, {});
    program = programs_
                  .emplace(std::pair(set, variant.definitions),
                           NativeProgram{recipe, recipe.definitions + variant.source()})
                  .first;
  }
  const auto launches = program->second.recipe.launches_of(*shape);
  if (!launches) return nullptr;
  return std::make_shared<NativeCall>(bind_call(program->second, *launches, call));
}

}  // namespace tuner::preload
