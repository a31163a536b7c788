#include "kernels/spec/t1/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/spec/program_text.hpp"
#include "kernels/spec/sizes.hpp"
#include "kernels/spec/t1/arguments.hpp"
#include "kernels/spec/t1/fill.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

namespace fs = std::filesystem;

Entry kernel_entry(const Entry& file) {
  const auto kernel = file.at("KernelSpecification");
  for (const char* key : {"ReferenceArguments", "ReferenceKernel", "ValidationThreshold"}) {
    if (const auto astray = file.find(key)) astray->fail("it belongs in KernelSpecification");
  }
  return kernel;
}

Language read_language(const Entry& kernel) {
  const auto language = kernel.at("Language");
  const auto name = lower_case(trimmed(language.text()));
  if (name == "opencl" || name == "cuda") return language_in(kernel);
  language.fail(fmt::format(
      "this is a {} problem, and only OpenCL and CUDA can be tuned; 'tuner space' still counts it",
      language.text()));
}

// A constant is kept as its number, since the text is part of the results' key.
std::optional<Expression> read_shared_memory(const Entry& kernel, const Scope& scope) {
  const auto given = kernel.find("SharedMemory");
  if (!given || given->text() == "0") return std::nullopt;
  try {
    return Expression(std::to_string(read_count(*given, {})), scope);
  } catch (const InputError&) {
    if (given->holds_number()) throw;
    return given->expression(scope);
  }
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

std::vector<fs::path> source_files(const Entry& own, const Entry& kernel, const fs::path& folder) {
  const auto names = having("KernelFile", own, kernel).at("KernelFile");
  std::vector<fs::path> files;
  for (const auto& name : names.items()) files.push_back(locate_file(name, folder));
  if (files.empty()) names.fail("the list is empty");
  return files;
}

Program read_program_entry(const Entry& own, const Entry& kernel, const Scope& scope) {
  const bool has_own_launch = own.find("LocalSize") || own.find("GlobalSize");
  const auto language = language_in(kernel);
  return {.kernel_name = read_kernel_name(own.at("KernelName"), language),
          .options = trimmed(read_options(own, kernel).others),
          .launch = read_launch_rule(has_own_launch ? own : kernel, scope, language)};
}

// The CUDA files of the benchmark suite BAT keep further macros there.
std::string benchmark_macros(const Entry& file) {
  const auto settings = file.find("BenchmarkConfig");
  if (!settings) return {};
  std::string options;
  for (const auto& [name, text] : settings->texts()) {
    if (identifiers_in(name).contains(name) && parse_number<std::int64_t>(text))
      options += fmt::format(" -D{}={}", name, text);
  }
  return options;
}

ProgramText read_source(const Entry& own, const Entry& kernel, const fs::path& folder) {
  return read_program(source_files(own, kernel, folder), include_folders(own, kernel, folder));
}

// Calls visit(program, its entry) for the kernel, and then for the reference kernel.
void for_each_program(KernelSpec& spec, const Entry& kernel, const auto& visit) {
  visit(spec.program, kernel);
  if (spec.reference) visit(*spec.reference, kernel.at("ReferenceKernel"));
}

std::string data_identity(const Entry& kernel, const fs::path& folder) {
  std::string text;
  for (const char* key : {"Arguments", "ReferenceArguments", "ValidationMethod",
                          "ValidationThreshold", "SharedMemory", "ProblemSize"}) {
    for (const auto& entry : kernel.items_at(key)) {
      text += lower_case(entry.json_text());
      if (!std::string_view(key).ends_with("Arguments") || !is_from_file(entry)) continue;
      const auto path = locate_file(entry.at("DataSource"), folder);
      text += fingerprint(read_file(path, fs::file_size(path)));
    }
  }
  return text;
}

// False if the user's files do not allow the step.
bool attempt(const std::function<void()>& step) try {
  step();
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace

Language language_in(const Entry& kernel) {
  const auto language = kernel.find("Language");
  return language && lower_case(trimmed(language->text())) == "cuda" ? Language::cuda
                                                                     : Language::opencl;
}

KernelSpec read_spec(const Entry& file, const std::optional<Shape>& sizes) {
  KernelSpec spec{.parameters = read_parameters(file, sizes)};
  const auto scope = spec.parameters.scope();
  const auto kernel = kernel_entry(file);
  spec.language = read_language(kernel);
  spec.program = read_program_entry(kernel, kernel, scope);
  spec.arguments = read_arguments(kernel, spec.parameters);
  std::vector<std::string> names;
  for (const auto& argument : spec.arguments)
    names.push_back(argument.is_passed ? argument.name : "");
  if (const auto own = kernel.find("ReferenceKernel"); own && !spec.has_reference_data())
    spec.reference = read_program_entry(*own, kernel, scope);
  for_each_program(spec, kernel, [&](Program& program, const Entry& own) {
    if (spec.language == Language::cuda) program.options += benchmark_macros(file);
    const auto launches = own.items_at("Launches");
    if (!launches.empty())
      program.launches = read_sequence(launches, own, scope, names, spec.language);
  });
  spec.shared_memory = read_shared_memory(kernel, scope);
  if (const auto flag = kernel.find("Private")) spec.is_private = flag->flag();
  const auto lists = spec.parameters.scope_of_lists();
  if (const auto count = kernel.find("Operations")) spec.operations = count->positive(lists);
  if (const auto count = kernel.find("Bytes")) spec.moved_bytes = count->positive(lists);
  return spec;
}

std::vector<fs::path> include_folders(const Entry& own, const Entry& kernel,
                                      const fs::path& folder) {
  std::vector<fs::path> folders;
  const auto options = read_options(own, kernel);
  for (const auto& base : {folder, fs::path()}) {
    for (const auto& named : options.folders) folders.push_back(base / named);
    folders.push_back(base);
  }
  return folders;
}

ArgumentData described_data(const Entry& kernel, const fs::path& folder) {
  return {
      .initial =
          [=](const KernelSpec& spec, std::size_t i) {
            const auto& argument = spec.arguments[i];
            return filled(kernel.items_at("Arguments").at(i),
                          {argument, argument.count, i, spec.parameters.scope_of_lists(), folder});
          },
      .expected =
          [=](const KernelSpec& spec, std::size_t i, std::size_t count) {
            return filled(expected_entry(kernel, spec.arguments[i].name),
                          {spec.arguments[i], count, i, spec.parameters.scope_of_lists(), folder});
          }};
}

bool names_a_file(const std::string& word) {
  return lower_case(word).ends_with(".json") || word.find('/') != std::string::npos;
}

Problem open_t1(const fs::path& path, const std::vector<Shape>& sizes) {
  const Entry file(read_file(path), path);
  const auto whole_path = fs::absolute(path).lexically_normal();
  const auto folder = whole_path.parent_path();
  std::vector<KernelSpec> specs;
  for (const auto& each : read_sizes(file, sizes)) {
    auto& spec = specs.emplace_back(read_spec(file, each));
    const auto& list = spec.parameters.list;
    if (!std::ranges::equal(list, specs.front().parameters.list, {}, &TuningParameter::values,
                            &TuningParameter::values))
      file.fail("the parameters' Values may not depend on the Sizes; use Conditions");
    if (spec.parameters.first(1).empty())
      file.fail("no configuration meets the Conditions" +
                (each.empty() ? "" : " at " + to_text(each)));
  }
  const auto kernel = kernel_entry(file);
  for (auto& spec : specs) {
    for_each_program(spec, kernel, [&](Program& program, const Entry& own) {
      auto source = read_source(own, kernel, folder);
      program.source = std::move(source.text);
      program.source_fingerprint = source.fingerprint;
    });
  }
  auto data = described_data(kernel, folder);
  if (!specs.front().parameters.sizes.empty())
    data.identity = [&] { return data_identity(kernel, folder); };
  return std::make_shared<UserKernel>(std::move(specs), data, whole_path, file)->problem();
}

std::optional<Problem> reopen_t1(const Problem& stored, const fs::path& path) {
  if (stored.user_kernel)
    return with_criterion(stored.user_kernel->problem(), criterion_of(stored));
  if (std::error_code absent; !is_source(stored) || !fs::is_regular_file(path, absent))
    return std::nullopt;
  auto today = with_criterion(open_t1(path, sizes_of(stored)), criterion_of(stored));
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
  const auto kernel = kernel_entry(*file);
  for_each_program(spec, kernel, [&](const Program& /*program*/, const Entry& own) {
    attempt([&] {
      std::ranges::copy(source_files(own, kernel, folder), std::back_inserter(files));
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
