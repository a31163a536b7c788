#include "kernels/spec/specification.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

using Memory = Argument::Memory;

constexpr double most_elements = 0x1p40;
constexpr std::size_t most_arguments = 256;

Entry opencl_kernel(const Entry& file) {
  const auto kernel = file.at("KernelSpecification");
  for (const char* key : {"ReferenceArguments", "ReferenceKernel", "ValidationThreshold"}) {
    if (const auto astray = file.find(key)) astray->fail("it belongs in KernelSpecification");
  }
  const auto language = kernel.at("Language");
  if (lower_case(trimmed(language.text())) != "opencl") {
    language.fail(fmt::format(
        "this is a {} problem, and only OpenCL can be tuned here; 'tuner space' still counts it",
        language.text()));
  }
  return kernel;
}

// One entry may hold several options, and a folder's name may hold spaces.
void add_option(Program& program, const std::string& text) {
  auto& folders = program.include_folders;
  for (std::size_t at = 0; at < text.size();) {
    const auto end = std::min(text.find(" -", at + 1), text.size());
    auto part = trimmed(text.substr(at, end - at));
    at = end;
    const bool is_awaited = !folders.empty() && folders.back().empty();
    if (!is_awaited && !part.starts_with("-I")) {
      program.options += part + " ";
      continue;
    }
    std::erase(part, '"');
    (is_awaited ? folders.back() : folders.emplace_back()) =
        trimmed(part.substr(is_awaited ? 0 : 2));
  }
}

// What `own` leaves out comes from `usual`.
Program read_program(const Entry& own, const Entry& usual, const Scope& scope) {
  const auto having = [&](const char* key) { return own.find(key) ? own : usual; };
  const bool has_own_launch = own.find("LocalSize") || own.find("GlobalSize");
  Program program{.file = having("KernelFile").at("KernelFile"),
                  .kernel_name = own.at("KernelName").identifier(),
                  .launch = {has_own_launch ? own : usual, scope}};
  const auto options = having("CompilerOptions").items_at("CompilerOptions");
  for (const auto& option : options) add_option(program, trimmed(option.text()));
  program.options = trimmed(program.options);
  return program;
}

Tolerance read_tolerance(const Entry& entry, Tolerance tolerance) {
  using Method = Tolerance::Method;
  if (const auto method = entry.find("ValidationMethod")) {
    const auto name = method->keyword(
        {"AbsoluteDifference", "SideBySideComparison", "SideBySideRelativeComparison"});
    tolerance.method = name == "AbsoluteDifference" ? Method::summed : Method::relative;
    if (name == "SideBySideComparison") tolerance.method = Method::absolute;
  }
  if (const auto threshold = entry.find("ValidationThreshold")) {
    tolerance.loosens_integers = true;
    tolerance.threshold = as_real(as_operand(threshold->number()));
    if (*tolerance.threshold < 0) threshold->fail("it cannot be negative");
  }
  return tolerance;
}

std::size_t read_count(const Entry& size, const Scope& scope) {
  const double count = size.positive(scope);
  if (count < 1 || count > most_elements)
    size.fail(fmt::format("no buffer has {:g} elements", count));
  return static_cast<std::size_t>(count);
}

ElementType read_type(const Entry& argument) {
  const auto type = argument.at("Type");
  const auto name = lower_case(trimmed(type.text()));
  if (name == "custom") {
    constexpr std::size_t largest = 1U << 16U;
    const auto bytes = read_count(argument.at("TypeSize"), {});
    if (bytes > largest) argument.at("TypeSize").fail("it is too large");
    return {ElementType::Kind::natural, 1, bytes};
  }
  if (const auto known = parse_element_type(name)) return *known;
  type.fail(fmt::format(
      "'{}' is none of bool, int8 to uint64, half, float, double, a vector such as float4, custom",
      type.text()));
}

std::vector<ElementType> read_fields(const Entry& argument, const ElementType& type) {
  std::vector<ElementType> fields;
  for (const auto& field : argument.items_at("Fields")) {
    const auto known = parse_element_type(lower_case(trimmed(field.text())));
    if (!known) field.fail(fmt::format("'{}' is no type of a number or a vector", field.text()));
    fields.push_back(*known);
  }
  if (const auto bytes = fields.empty() ? type.bytes() : Layout(fields).stride;
      bytes != type.bytes())
    argument.at("Fields").fail(
        fmt::format("a struct of these has {} bytes, and an element has {}", bytes, type.bytes()));
  return fields;
}

bool is_set(const Entry& flag) {
  const auto text = lower_case(trimmed(flag.text()));
  if (text != "true" && text != "1" && text != "false" && text != "0")
    flag.fail("give true or false");
  return text == "true" || text == "1";
}

std::string comparison_name(const Entry& argument) {
  const auto comparison = argument.find("Compare");
  return comparison ? comparison->keyword({"elements", "sum", "unordered", "none"}) : "elements";
}

void read_size(Argument& argument, const Parameters& parameters) {
  const auto& entry = argument.entry;
  if (argument.memory == Memory::scalar) {
    argument.count = 1;
    if (!entry.find("FillValue") && !entry.find("FillType")) entry.fail("FillValue is missing");
  } else if (argument.memory == Memory::scratch) {
    argument.own_count = entry.at("Size").expression(parameters.scope());
  } else if (argument.memory == Memory::local) {
    try {
      argument.count = read_count(entry.at("Size"), parameters.scope_of_lists());
    } catch (const InputError&) {  // then a name may mean the candidate's value
      argument.own_count = entry.at("Size").expression(parameters.scope());
    }
  } else if (entry.find("Size") || !is_from_file(entry)) {
    argument.count = read_count(entry.at("Size"), parameters.scope_of_lists());
  }
}

Argument read_argument(const Entry& entry, std::size_t index, const Parameters& parameters) {
  const auto name = entry.find("Name");
  Argument argument{.entry = entry,
                    .name = name ? name->text() : fmt::format("argument {}", index),
                    .type = read_type(entry)};
  const auto memory =
      entry.at("MemoryType").keyword({"Scalar", "Vector", "Local", "Scratch", "Symbol"});
  if (memory == "Symbol") entry.at("MemoryType").fail("OpenCL has no symbols; pass it as a Vector");
  if (memory == "Vector") argument.memory = Memory::vector;
  if (memory == "Local") argument.memory = Memory::local;
  if (memory == "Scratch") argument.memory = Memory::scratch;
  const auto access = entry.find("AccessType");
  argument.is_written =
      argument.memory == Memory::vector &&
      (!access || access->keyword({"ReadOnly", "WriteOnly", "ReadWrite"}) != "ReadOnly");
  read_size(argument, parameters);
  argument.fields = read_fields(entry, argument.type);
  if (const auto vary = entry.find("Vary")) argument.may_vary = is_set(*vary);
  if (comparison_name(entry) == "sum") argument.comparison = Comparison::sum;
  if (comparison_name(entry) == "unordered") argument.comparison = Comparison::unordered;
  return argument;
}

void choose_compared(const Entry& kernel, std::vector<Argument>& arguments) {
  for (const auto& reference : kernel.items_at("ReferenceArguments")) {
    const auto name = reference.at("TargetName");
    const auto target = std::ranges::find(arguments, name.text(), &Argument::name);
    if (target == arguments.end() || !target->is_written)
      name.fail(fmt::format("no Vector that the kernel may write has the Name '{}'", name.text()));
    target->expected = reference;
    target->is_compared = true;
  }
  if (std::ranges::any_of(arguments, &Argument::is_compared)) return;
  for (auto& argument : arguments) {
    const auto output = argument.entry.find("Output");
    argument.is_compared =
        argument.is_written && output && as_real(as_operand(output->number())) != 0;
  }
  if (std::ranges::any_of(arguments, &Argument::is_compared)) return;
  for (auto& argument : arguments) argument.is_compared = argument.is_written;
}

// The kernel's tolerance is meant for its reals, if it has any.
void settle_comparisons(const Entry& kernel, std::vector<Argument>& arguments) {
  choose_compared(kernel, arguments);
  for (auto& argument : arguments)
    argument.is_compared &= comparison_name(argument.entry) != "none";
  if (std::ranges::none_of(arguments, &Argument::is_compared))
    kernel.fail(
        "Arguments has no Vector that the kernel may write and that is compared, so no result "
        "could "
        "be checked");
  auto usual = read_tolerance(kernel, {});
  usual.loosens_integers &= std::ranges::none_of(arguments, [](const Argument& argument) {
    return argument.is_compared && argument.layout().has_reals();
  });
  for (auto& argument : arguments) {
    argument.tolerance = read_tolerance(argument.entry, usual);
    if (argument.expected)
      argument.tolerance = read_tolerance(*argument.expected, argument.tolerance);
    const auto layout = argument.layout();
    if (argument.is_opaque() || (layout.is_struct && layout.has_reals()))
      argument.tolerance.loosens_integers = false;
  }
}

}  // namespace

bool is_from_file(const Entry& entry) {
  const auto fill = entry.find("FillType");
  return fill && lower_case(trimmed(fill->text())) == "binaryraw";
}

bool Argument::is_structured() const { return entry.find("DataSource").has_value(); }

bool Argument::is_constant() const {
  const auto fill = entry.find("FillType");
  return !fill || lower_case(trimmed(fill->text())) == "constant";
}

bool Argument::is_opaque() const {
  const auto name = entry.find("Type");
  return fields.empty() && name && lower_case(trimmed(name->text())) == "custom";
}

bool Argument::is_output_only() const {
  const auto access = entry.find("AccessType");
  return is_written && (access ? lower_case(trimmed(access->text())) == "writeonly"
                               : !entry.find("FillType") && !entry.find("FillValue"));
}

Specification::Specification(const std::string& text, const std::string& path)
    : file(text, path),
      parameters(file),
      program(read_program(opencl_kernel(file), opencl_kernel(file), parameters.scope())) {
  const auto kernel = opencl_kernel(file);
  for (const auto& entry : kernel.items_at("Arguments")) {
    if (arguments.size() == most_arguments)
      entry.fail(fmt::format("there are too many arguments: the limit is {}", most_arguments));
    arguments.push_back(read_argument(entry, arguments.size(), parameters));
  }
  settle_comparisons(kernel, arguments);
  std::vector<std::string> names;
  for (const auto& argument : arguments) names.push_back(argument.name);
  const auto read_launches = [&](const Entry& own, Program& of) {
    const auto launches = own.items_at("Launches");
    if (!launches.empty()) of.launches.emplace(launches, own, parameters.scope(), names);
  };
  read_launches(kernel, program);
  if (const auto own = kernel.find("ReferenceKernel"); own && !has_reference_data())
    read_launches(*own, reference.emplace(read_program(*own, kernel, parameters.scope())));
  if (const auto shared = kernel.find("SharedMemory"); shared && shared->text() != "0")
    shared_bytes = read_count(*shared, {});
}

NamedValues Specification::definitions(const Program& of, const Configuration& set) const {
  return overlay(of.launch.definitions(of.launch.launch(parameters.operands(set))), set);
}

std::vector<Dispatch> Specification::dispatches(const Program& of, const Configuration& set) const {
  if (of.launches) return of.launches->unroll(parameters.operands(set));
  Dispatch only{of.kernel_name, of.launch.launch(parameters.operands(set))};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (&of == &program || arguments[i].memory != Memory::scratch)
      only.arguments.emplace_back(ArgumentIndex{i});
  }
  return {only};
}

std::size_t Specification::bytes(const Argument& argument, const Configuration& set) const {
  return argument.type.bytes() * (argument.own_count
                                      ? size_from(*argument.own_count, parameters.operands(set))
                                      : argument.count.value());
}

bool Specification::has_reference_data() const {
  return std::ranges::any_of(
      arguments, [](const Argument& argument) { return argument.expected.has_value(); });
}

}  // namespace tuner::kernels::spec
