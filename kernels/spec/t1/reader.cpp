#include "kernels/spec/t1/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/spec/program_text.hpp"
#include "kernels/spec/t1/fill.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

namespace fs = std::filesystem;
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

// A ReferenceKernel takes what it leaves out from the KernelSpecification.
Entry having(const char* key, const Entry& own, const Entry& kernel) {
  return own.find(key) ? own : kernel;
}

struct CompilerOptions {
  // One entry may hold several options, and a folder's name may hold spaces.
  void add(const std::string& text) {
    for (std::size_t at = 0; at < text.size();) {
      const auto end = std::min(text.find(" -", at + 1), text.size());
      auto part = trimmed(text.substr(at, end - at));
      at = end;
      const bool is_awaited = !folders.empty() && folders.back().empty();
      if (!is_awaited && !part.starts_with("-I")) {
        others += part + " ";
        continue;
      }
      std::erase(part, '"');
      (is_awaited ? folders.back() : folders.emplace_back()) =
          trimmed(part.substr(is_awaited ? 0 : 2));
    }
  }

  std::vector<std::string> folders;  // those of -I
  std::string others;
};

CompilerOptions read_options(const Entry& own, const Entry& kernel) {
  CompilerOptions options;
  for (const auto& option : having("CompilerOptions", own, kernel).items_at("CompilerOptions"))
    options.add(trimmed(option.text()));
  return options;
}

Entry source_file(const Entry& own, const Entry& kernel) {
  return having("KernelFile", own, kernel).at("KernelFile");
}

Program read_program_entry(const Entry& own, const Entry& kernel, const Scope& scope) {
  const bool has_own_launch = own.find("LocalSize") || own.find("GlobalSize");
  return {.kernel_name = own.at("KernelName").identifier(),
          .options = trimmed(read_options(own, kernel).others),
          .launch = read_launch_rule(has_own_launch ? own : kernel, scope)};
}

ProgramText read_source(const Entry& own, const Entry& kernel, const fs::path& folder) {
  std::vector<fs::path> folders;
  const auto options = read_options(own, kernel);
  for (const auto& base : {folder, fs::path()}) {
    for (const auto& named : options.folders) folders.push_back(base / named);
    folders.push_back(base);
  }
  return read_program(locate_file(source_file(own, kernel), folder), folders);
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

// In lower case; empty if the key is absent.
std::string word_at(const Entry& entry, const char* key) {
  const auto found = entry.find(key);
  return found ? lower_case(trimmed(found->text())) : "";
}

bool is_from_file(const Entry& entry) { return word_at(entry, "FillType") == "binaryraw"; }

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

void read_size(const Entry& entry, Argument& argument, const Parameters& parameters) {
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
  Argument argument{.name = name ? name->text() : fmt::format("argument {}", index),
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
  read_size(entry, argument, parameters);
  argument.fields = read_fields(entry, argument.type);
  argument.is_opaque = argument.fields.empty() && word_at(entry, "Type") == "custom";
  argument.states_access = access.has_value();
  argument.is_output_only =
      argument.is_written && (access ? word_at(entry, "AccessType") == "writeonly"
                                     : !entry.find("FillType") && !entry.find("FillValue"));
  argument.is_constant = !entry.find("FillType") || word_at(entry, "FillType") == "constant";
  argument.is_structured = entry.find("DataSource").has_value();
  if (const auto vary = entry.find("Vary")) argument.may_vary = is_set(*vary);
  if (comparison_name(entry) == "sum") argument.comparison = Comparison::sum;
  if (comparison_name(entry) == "unordered") argument.comparison = Comparison::unordered;
  return argument;
}

// The last of the ReferenceArguments for this name.
Entry expected_entry(const Entry& kernel, const std::string& name) {
  auto all = kernel.items_at("ReferenceArguments");
  std::erase_if(all, [&](const Entry& entry) { return entry.at("TargetName").text() != name; });
  return all.back();
}

void choose_compared(const Entry& kernel, const std::vector<Entry>& entries,
                     std::vector<Argument>& arguments) {
  for (const auto& reference : kernel.items_at("ReferenceArguments")) {
    const auto name = reference.at("TargetName");
    const auto target = std::ranges::find(arguments, name.text(), &Argument::name);
    if (target == arguments.end() || !target->is_written)
      name.fail(fmt::format("no Vector that the kernel may write has the Name '{}'", name.text()));
    target->has_expected_data = target->is_compared = true;
  }
  if (std::ranges::any_of(arguments, &Argument::is_compared)) return;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto output = entries[i].find("Output");
    arguments[i].is_compared =
        arguments[i].is_written && output && as_real(as_operand(output->number())) != 0;
  }
  if (std::ranges::any_of(arguments, &Argument::is_compared)) return;
  for (auto& argument : arguments) argument.is_compared = argument.is_written;
}

// A tolerance for the whole kernel applies to integers only if no compared buffer holds reals.
void settle_comparisons(const Entry& kernel, std::vector<Argument>& arguments) {
  const auto entries = kernel.items_at("Arguments");
  choose_compared(kernel, entries, arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i].is_compared &= comparison_name(entries[i]) != "none";
  if (std::ranges::none_of(arguments, &Argument::is_compared))
    kernel.fail(
        "Arguments has no Vector that the kernel may write and that is compared, so no result "
        "could be checked");
  auto usual = read_tolerance(kernel, {});
  usual.loosens_integers &= std::ranges::none_of(arguments, [](const Argument& argument) {
    return argument.is_compared && argument.layout().has_reals();
  });
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    auto& argument = arguments[i];
    argument.tolerance = read_tolerance(entries[i], usual);
    if (argument.has_expected_data)
      argument.tolerance =
          read_tolerance(expected_entry(kernel, argument.name), argument.tolerance);
    const auto layout = argument.layout();
    if (argument.is_opaque || (layout.is_struct && layout.has_reals()))
      argument.tolerance.loosens_integers = false;
  }
}

// Calls visit(program, its entry) for the kernel, and then for the reference kernel.
void for_each_program(KernelSpec& spec, const Entry& kernel, const auto& visit) {
  visit(spec.program, kernel);
  if (spec.reference) visit(*spec.reference, kernel.at("ReferenceKernel"));
}

// False if the user's files do not allow the step.
bool attempt(const std::function<void()>& step) try {
  step();
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace

KernelSpec read_spec(const Entry& file) {
  KernelSpec spec{.parameters = read_parameters(file)};
  const auto scope = spec.parameters.scope();
  const auto kernel = opencl_kernel(file);
  spec.program = read_program_entry(kernel, kernel, scope);
  std::vector<std::string> names;
  for (const auto& entry : kernel.items_at("Arguments")) {
    if (names.size() == most_arguments)
      entry.fail(fmt::format("there are too many arguments: the limit is {}", most_arguments));
    spec.arguments.push_back(read_argument(entry, names.size(), spec.parameters));
    names.push_back(spec.arguments.back().name);
  }
  settle_comparisons(kernel, spec.arguments);
  if (const auto own = kernel.find("ReferenceKernel"); own && !spec.has_reference_data())
    spec.reference = read_program_entry(*own, kernel, scope);
  for_each_program(spec, kernel, [&](Program& program, const Entry& own) {
    const auto launches = own.items_at("Launches");
    if (!launches.empty()) program.launches = read_sequence(launches, own, scope, names);
  });
  if (const auto shared = kernel.find("SharedMemory"); shared && shared->text() != "0")
    spec.shared_bytes = read_count(*shared, {});
  return spec;
}

bool names_a_file(const std::string& word) {
  return lower_case(word).ends_with(".json") || word.find('/') != std::string::npos;
}

Problem open_t1(const fs::path& path) {
  const Entry file(read_file(path), path);
  auto spec = read_spec(file);
  if (spec.parameters.first(1).empty()) file.fail("no configuration meets the Conditions");

  const auto whole_path = fs::absolute(path).lexically_normal();
  const auto folder = whole_path.parent_path();
  const auto kernel = opencl_kernel(file);
  for_each_program(spec, kernel, [&](Program& program, const Entry& own) {
    auto source = read_source(own, kernel, folder);
    program.source = std::move(source.text);
    program.source_fingerprint = source.fingerprint;
  });
  const auto entries = kernel.items_at("Arguments");
  const auto scope = spec.parameters.scope_of_lists();
  const ArgumentData data{
      .initial =
          [&](std::size_t i) {
            return filled(entries[i],
                          {spec.arguments[i].type, spec.arguments[i].count, i, scope, folder});
          },
      .expected =
          [&](std::size_t i, std::size_t count) {
            return filled(expected_entry(kernel, spec.arguments[i].name),
                          {spec.arguments[i].type, count, i, scope, folder});
          }};
  return std::make_shared<UserKernel>(spec, data, whole_path, file)->problem();
}

std::optional<Problem> reopen_t1(const Problem& stored, const fs::path& path) {
  if (stored.user_kernel) return stored.user_kernel->problem();
  if (std::error_code absent; !is_source(stored) || !fs::is_regular_file(path, absent))
    return std::nullopt;
  auto today = open_t1(path);
  if (today.kernel != stored.kernel || today.arguments != stored.arguments) return std::nullopt;
  return today;
}

std::vector<fs::path> files_of(const fs::path& path) {
  if (std::error_code absent; !fs::is_regular_file(path, absent)) return {};
  std::vector files{path};
  const auto folder = path.parent_path();
  std::optional<Entry> file;
  KernelSpec spec;
  if (!attempt([&] { spec = read_spec(file.emplace(read_file(path), path)); })) return files;
  const auto kernel = opencl_kernel(*file);
  for_each_program(spec, kernel, [&](const Program& /*program*/, const Entry& own) {
    attempt([&] {
      files.push_back(locate_file(source_file(own, kernel), folder));
      std::ranges::copy(read_source(own, kernel, folder).files, std::back_inserter(files));
    });
  });
  for (const char* key : {"Arguments", "ReferenceArguments"}) {
    for (const auto& entry : kernel.items_at(key)) {
      attempt([&] {
        if (is_from_file(entry)) files.push_back(locate_file(entry.at("DataSource"), folder));
      });
    }
  }
  return files;
}

}  // namespace tuner::kernels::spec
