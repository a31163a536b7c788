#include "kernels/spec/t1/in_memory.hpp"

#include <algorithm>
#include <ranges>

#include "kernels/spec/t1/fill.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

void adopt_sources(KernelSpec& spec, const Entry& kernel, const KernelInMemory::AtSizes& given) {
  auto& program = spec.program;
  const auto folders = include_folders(kernel, kernel, {});
  auto fingerprints = given.variant;
  for (const auto& texts : given.sources) {
    auto read = read_program(texts, folders);
    fingerprints += read.fingerprint;
    program.source += read.text;
    if (given.sources.size() > 1) program.variants.push_back(std::move(read.text));
  }
  program.source_fingerprint = fingerprint(fingerprints);
  auto scope = spec.parameters.scope();
  scope.is_generated = true;
  if (!program.variants.empty()) program.variant.emplace(given.variant, scope);
}

std::string version_of(const KernelSpec& spec) {
  auto text = spec.program.source_fingerprint + spec.program.options;
  for (const auto& argument : spec.arguments) text += argument.description();
  return fingerprint(text);
}

}  // namespace

std::string path_in_memory(const std::string& label) {
  return label.empty() ? "in memory: " : "in memory: " + label + " ";
}

Problem open_in_memory(const KernelInMemory& kernel) {
  std::vector<Entry> files;
  std::vector<KernelSpec> specs;
  std::vector<Shape> sizes;
  auto identity = kernel.identity;
  for (const auto& given : kernel.at_sizes) {
    const auto& file = files.emplace_back(given.t1, "the kernel's description", true);
    auto& spec = specs.emplace_back(read_spec(file));
    sizes.push_back(spec.parameters.sizes);
    if (!std::ranges::equal(std::views::keys(sizes.back()), std::views::keys(sizes.front())))
      throw InputError("each set of sizes must have the names of the first");
    if (spec.parameters.first(1).empty())
      throw InputError("no set of parameters meets the restrictions" +
                       (sizes.back().empty() ? "" : " at " + to_text(sizes.back())));
    adopt_sources(spec, file.at("KernelSpecification"), given);
    identity += spec.program.source_fingerprint;
    spec.has_judge = kernel.judge != nullptr;
    for (auto& argument : spec.arguments) argument.is_passed_over = !argument.is_compared;
  }
  const auto index_of = [sizes](const KernelSpec& spec) {
    return static_cast<std::size_t>(std::ranges::find(sizes, spec.parameters.sizes) -
                                    sizes.begin());
  };
  const auto bytes_of = [&](const KernelSpec& spec, std::size_t i, bool is_expected) {
    auto bytes = kernel.data(index_of(spec), i, is_expected, spec.arguments[i].type);
    const auto entry = files.front().at("KernelSpecification").items_at("Arguments").at(i);
    require_memory(entry, static_cast<double>(bytes.size()));
    if (bytes.size() % spec.arguments[i].type.bytes() != 0)
      entry.fail("its numbers do not fill whole elements of " + spec.arguments[i].type.name());
    return bytes;
  };
  ArgumentData data{
      .initial = [&](const KernelSpec& spec, std::size_t i) { return bytes_of(spec, i, false); },
      .expected = [&](const KernelSpec& spec, std::size_t i,
                      std::size_t) { return bytes_of(spec, i, true); },
      .identity = [&] { return identity; }};
  if (!kernel.data) {
    data = described_data(files.front().at("KernelSpecification"), {});
    specs.front().program.source_fingerprint += kernel.identity;
  }
  if (kernel.judge) {
    data.judge = [index_of, judge = kernel.judge](const KernelSpec& spec, const auto& outputs) {
      return judge(index_of(spec), outputs);
    };
  }
  auto path = path_in_memory(kernel.label) + version_of(specs.front());
  return std::make_shared<UserKernel>(std::move(specs), data, std::move(path), files.front())
      ->problem();
}

}  // namespace tuner::kernels::spec
