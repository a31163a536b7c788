#include "kernels/spec/kernel_spec.hpp"

#include <algorithm>

namespace tuner::kernels::spec {
namespace {

// Writes values to bytes or reads them back, so that one list of a type's fields serves both ways.
struct Archive {
  std::string bytes;
  bool is_reading = false;
  std::size_t position = 0;
  Scope scope;  // in which expressions are parsed again

  void fields(auto&... all) { (transfer(all), ...); }

  void transfer(KernelSpec& spec) {
    fields(spec.parameters.list, spec.parameters.problem_size);
    scope = spec.parameters.scope();
    scope.refuses_overflow = true;
    fields(spec.parameters.conditions, spec.program, spec.reference, spec.arguments,
           spec.shared_bytes);
  }
  void transfer(TuningParameter& it) { fields(it.name, it.type, it.values, it.default_value); }
  void transfer(Program& it) {
    fields(it.source, it.source_fingerprint, it.kernel_name, it.options, it.launch, it.launches);
  }
  void transfer(Argument& it) {
    fields(it.name, it.type, it.fields, it.is_opaque, it.memory, it.count, it.own_count,
           it.is_written, it.is_output_only, it.states_access, it.is_constant, it.is_structured,
           it.may_vary, it.is_compared, it.has_expected_data, it.tolerance, it.comparison);
  }
  void transfer(LaunchRule& it) { fields(it.unit, it.axes); }
  void transfer(LaunchRule::Axis& it) { fields(it.local, it.extent, it.divisors); }
  void transfer(Sequence& it) { fields(it.steps); }
  void transfer(Step& it) {
    fields(it.condition, it.kernel_name, it.rule, it.arguments, it.counter, it.range);
    if (!it.counter.empty()) scope.variables.push_back(it.counter);
    fields(it.body);
    if (!it.counter.empty()) scope.variables.pop_back();
  }
  void transfer(Expression& it) {
    auto text = it.text();
    scope.origin = it.origin();
    fields(text, scope.origin);
    if (is_reading) it = Expression(text, scope);
  }

  template <typename Item>
  void transfer(std::vector<Item>& items) {
    items.resize(number(items.size()));
    for (auto& item : items) transfer(item);
  }
  template <typename Item>
  void transfer(std::optional<Item>& item) {
    if (number(item ? 1 : 0) == 1) transfer(is_reading ? item.emplace() : *item);
  }
  template <typename... Items>
  void transfer(std::variant<Items...>& item) {
    const auto index = number(item.index());
    if (is_reading) item = std::array{std::variant<Items...>(Items())...}.at(index);
    std::visit([this](auto& held) { this->transfer(held); }, item);
  }
  void transfer(std::string& text) {
    text.resize(number(text.size()));
    raw(text.data(), text.size());
  }
  template <typename Plain>
  void transfer(Plain& it) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    raw(reinterpret_cast<char*>(&it), sizeof it);
  }

  std::size_t number(std::size_t value) {
    transfer(value);
    return value;
  }
  void raw(char* data, std::size_t size) {
    if (is_reading) {
      position += bytes.copy(data, size, position);
    } else {
      bytes.append(data, size);
    }
  }
};

}  // namespace

std::string serialise(KernelSpec spec) {
  Archive archive;
  archive.transfer(spec);
  return std::move(archive.bytes);
}

KernelSpec deserialise(std::string bytes) {
  KernelSpec spec;
  Archive{.bytes = std::move(bytes), .is_reading = true}.transfer(spec);
  return spec;
}

NamedValues KernelSpec::definitions(const Program& of, const Configuration& set) const {
  return overlay(of.launch.definitions(of.launch.grid(parameters.operands(set))), set);
}

std::vector<Dispatch> KernelSpec::dispatches(const Program& of, const Configuration& set) const {
  if (of.launches) return of.launches->unroll(parameters.operands(set));
  Dispatch only{of.kernel_name, of.launch.grid(parameters.operands(set))};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (&of == &program || arguments[i].memory != Argument::Memory::scratch)
      only.arguments.emplace_back(ArgumentIndex{i});
  }
  return {only};
}

std::size_t KernelSpec::bytes(const Argument& argument, const Configuration& set) const {
  return argument.type.bytes() * (argument.own_count
                                      ? size_from(*argument.own_count, parameters.operands(set))
                                      : argument.count.value());
}

bool KernelSpec::has_reference_data() const {
  return std::ranges::any_of(arguments, &Argument::has_expected_data);
}

}  // namespace tuner::kernels::spec
