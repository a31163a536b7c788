#include "kernels/spec/kernel_spec.hpp"
#include "kernels/spec/program_text.hpp"
#include "tuner/core/text.hpp"
#include "tuner/job/executor.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <sstream>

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
    fields(spec.parameters.list, spec.parameters.problem_size, spec.parameters.sizes);
    scope = spec.parameters.scope();
    scope.refuses_overflow = true;
    scope.is_generated = true;  // its length has been accepted
    fields(spec.parameters.conditions, spec.program, spec.reference, spec.arguments, spec.language,
           spec.shared_memory, spec.has_judge, spec.is_private);
  }
  void transfer(TuningParameter& it) {
    fields(it.name, it.type, it.values, it.default_value, it.is_macro);
  }
  void transfer(Program& it) {
    fields(it.source, it.source_fingerprint, it.kernel_name, it.options, it.launch, it.launches,
           it.variants, it.variant);
  }
  void transfer(Argument& it) {
    fields(it.name, it.type, it.fields, it.is_opaque, it.memory, it.count, it.own_count,
           it.is_written, it.is_output_only, it.states_access, it.is_constant, it.is_structured,
           it.may_vary, it.is_compared, it.has_expected_data, it.tolerance, it.comparison, it.image,
           it.sampler, it.symbol, it.is_passed, it.type_parameter, it.own_values);
  }
  void transfer(LaunchRule& it) { fields(it.unit, it.axes, it.dimensions); }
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
  void transfer(Shape& sizes) {
    auto text = to_text(sizes);
    transfer(text);
    sizes = parse_assignments(text);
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
  auto macros = of.launch.definitions(of.launch.grid(parameters.operands(set)));
  // One program serves all sizes, unless it reads the size of its grid.
  if (!parameters.sizes.empty() && !macros.empty()) {
    std::erase_if(macros, [used = identifiers_in(of.source)](const auto& macro) {
      return macro.first.starts_with("grid_size_") && !used.contains(macro.first);
    });
  }
  macros = overlay(macros, set);
  for (const auto& parameter : parameters.list) {
    if (!parameter.is_macro) macros.erase(parameter.name);
  }
  return macros;
}

std::vector<Dispatch> KernelSpec::dispatches(const Program& of, const Configuration& set) const {
  const auto operands = parameters.operands(set);
  auto all = of.launches ? of.launches->unroll(operands)
                         : std::vector<Dispatch>{{of.kernel_name, of.launch.grid(operands)}};
  for (std::size_t i = 0; i < arguments.size() && !of.launches; ++i) {
    if (arguments[i].is_passed &&
        (&of == &program || arguments[i].memory != Argument::Memory::scratch))
      all.front().arguments.emplace_back(ArgumentIndex{i});
  }
  for (auto& each : all) each.kernel_name = instantiated(each.kernel_name, set);
  return all;
}

std::string instantiated(const std::string& kernel_name, const Configuration& set) {
  return with_words_replaced(kernel_name, [&](const std::string& word, std::size_t at) {
    return at > kernel_name.find('<') && set.contains(word) ? token_text(set.at(word)) : word;
  });
}

std::string Program::name() const {
  const auto qualified = kernel_name.substr(0, kernel_name.find('<'));
  return trimmed(qualified.substr(qualified.rfind(':') + 1));
}

std::size_t KernelSpec::shared_bytes(const Configuration& set) const {
  const auto operands = parameters.operands(set);
  return shared_memory && value_of(*shared_memory, operands) != 0
             ? size_from(*shared_memory, operands)
             : 0;
}

std::string KernelSpec::options(const Program& of, const Configuration& set) const {
  std::vector<std::string> words;
  std::istringstream given(of.options);
  for (std::string word; std::getline(given, word, ' ');) {
    const bool is_macro = word.starts_with("-D") ||
                          (!words.empty() && (words.back() == "-D" || words.back() == "-U"));
    const auto start = word.rfind('=') + 1;
    const auto named = set.find(word.substr(start));
    words.push_back(
        named == set.end() || is_macro ? word : word.substr(0, start) + token_text(named->second));
  }
  return join(words, " ");
}

std::string KernelSpec::source(const Program& of, const Configuration& set) const {
  const auto& text = of.variant ? of.variants.at(static_cast<std::size_t>(
                                      value_of(*of.variant, parameters.operands(set))))
                                : of.source;
  return definition_lines(definitions(of, set)) + without_unrolling_by_zero(text, set);
}

ElementType KernelSpec::type(const Argument& argument, const Configuration& set) const {
  if (!argument.type_parameter) return argument.type;
  const auto name = to_text(set.at(parameters.list.at(*argument.type_parameter).name));
  if (const auto named = built_in_type(name)) return *named;
  throw CandidateFailure(Status::launch_failed, name + " is no type of OpenCL C");
}

std::string KernelSpec::own_value(const Argument& argument, const Configuration& set) const {
  const auto layout = argument.fields.empty() ? Layout(type(argument, set)) : argument.layout();
  const auto operands = parameters.operands(set);
  std::string bytes(layout.stride, '\0');
  for (std::size_t i = 0; i < layout.members.size(); ++i) {
    const auto& [member, offset, roundoff] = layout.members[i];
    const auto& expression = argument.own_values[i % argument.own_values.size()];
    if (const double value = value_of(expression, operands); !member.can_hold(value))
      throw CandidateFailure(Status::launch_failed,
                             fmt::format("{} cannot hold {}", argument.name, value));
    member.store(expression.evaluate(operands), &bytes[offset]);
  }
  return bytes;
}

std::string Argument::description() const {
  if (image) return image->type_name();
  if (memory == Memory::sampler) return "sampler_t";
  auto element = is_opaque || !fields.empty() ? fmt::format("a struct of {} bytes", type.bytes())
                                              : type.name();
  if (memory == Memory::scalar) return element;
  return (memory == Memory::local ? "local memory, each element " : "a buffer, each element ") +
         element;
}

std::size_t KernelSpec::bytes(const Argument& argument, const Configuration& set) const {
  return type(argument, set).bytes() *
         (argument.own_count ? size_from(*argument.own_count, parameters.operands(set))
                             : argument.count.value());
}

bool KernelSpec::has_reference_data() const {
  return std::ranges::any_of(arguments, &Argument::has_expected_data);
}

}  // namespace tuner::kernels::spec
