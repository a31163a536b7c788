#include "kernels/spec/declared_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "kernels/spec/checks/rewrite.hpp"
#include "tuner/core/text.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {
namespace {

std::string without_pointer(const std::string& declared) {
  return trimmed(declared.substr(0, declared.find('*')));
}

// Finds "} name;" in the source, which saves compiling the probe for a struct.
bool is_plainly_struct(const std::string& source, const std::string& name) {
  for (auto at = source.find(name); at != std::string::npos; at = source.find(name, at + 1)) {
    const auto before = at == 0 ? std::string::npos : source.find_last_not_of(" \t\r\n", at - 1);
    if (before != std::string::npos && source[before] == '}' &&
        trimmed(source.substr(at + name.size(), 1)) == ";")
      return true;
  }
  return false;
}

// 1 / 2 is nonzero only for reals. -1 / 2 is nonzero for reals and for unsigned integers.
constexpr const char* type_probe = R"(
__kernel void tuner_type_probe(__global int* sizes, __global {0}* halves) {{
  sizes[0] = sizeof({0});
  sizes[1] = vec_step({0});
  halves[0] = ({0})(1) / ({0})(2);
  halves[1] = ({0})(-1) / ({0})(2);
}})";

struct Retyping {
  std::size_t argument = 0;
  ElementType type;  // a scalar, or a vector of 3
  bool is_adopted = false;
};

std::vector<Retyping> retypings_in(const std::string& lines) {
  std::vector<Retyping> all;
  std::istringstream in(lines);
  Retyping next;
  bool is_padded = false;
  for (std::string name; in >> next.argument >> name >> is_padded >> next.is_adopted;) {
    next.type = parse_element_type(name).value();
    next.type.is_padded = is_padded;
    next.type.scalars = is_padded ? 4 : 1;
    all.push_back(next);
  }
  return all;
}

bool adds_nothing(const ElementType& declared, const ElementType& given) {
  return declared.scalar_name() == given.scalar_name() && (given.is_padded || !declared.is_padded);
}

// Bytes may stand for anything, and floats are declared as integers for an atomic exchange.
bool only_carries(const ElementType& declared, const ElementType& given,
                  const std::string& source) {
  if (declared.scalar_bytes == 1) return given.scalar_bytes > 1;
  return given.is_real() && !declared.is_real() && exchanges_reals_atomically(source);
}

}  // namespace

std::optional<ElementType> resolve_type(const Backend& backend, const std::string& source,
                                        const std::string& options,
                                        const std::string& declared) try {
  if (auto type = built_in_type(declared)) return type;
  const auto name = without_pointer(declared);
  if (name.empty() || name == "void" || name.find(' ') != std::string::npos ||
      is_plainly_struct(source, name))
    return std::nullopt;

  const auto program =
      backend.compile(source + fmt::format(fmt::runtime(type_probe), name), {options});
  std::array<std::int32_t, 2> sizes{};
  std::array<std::byte, 256> halves{};
  const std::array buffers{backend.allocate(sizeof sizes), backend.allocate(halves.size())};
  const KernelLaunch launch{
      "tuner_type_probe", {1, {1}, {1}}, {{"sizes", buffers[0]}, {"halves", buffers[1]}}};
  backend.launch(program, {&launch, 1}, Events::timed);
  backend.read(buffers[0], 0, std::as_writable_bytes(std::span(sizes)));
  backend.read(buffers[1], 0, halves);

  const auto [bytes, scalars] = std::pair<std::size_t, std::size_t>(sizes[0], sizes[1]);
  ElementType type{ElementType::Kind::integer, bytes / scalars, scalars};
  const auto is_zero = [&](std::size_t i) { return type.read_whole(&halves.at(i * bytes)) == 0; };
  if (!is_zero(1)) type.kind = is_zero(0) ? ElementType::Kind::natural : ElementType::Kind::real;
  return type;
} catch (const CandidateFailure&) {
  return std::nullopt;  // it is no number
}

std::optional<std::size_t> size_of_type(const Backend& backend, const std::string& source,
                                        const std::string& options,
                                        const std::string& declared) try {
  const auto program = backend.compile(
      source + fmt::format(
                   "\n__kernel void tuner_size_probe(__global int* size) {{ *size = sizeof({}); }}",
                   declared),
      {options});
  std::int32_t size = 0;
  const auto buffer = backend.allocate(sizeof size);
  const KernelLaunch launch{"tuner_size_probe", {1, {1}, {1}}, {{"size", buffer}}};
  backend.launch(program, {&launch, 1}, Events::timed);
  backend.read(buffer, 0, std::as_writable_bytes(std::span(&size, 1)));
  return size;
} catch (const CandidateFailure&) {
  return std::nullopt;
}

std::string retyping_lines(const std::vector<Argument>& arguments, const Inputs& file,
                           const std::multimap<std::size_t, ElementType>& declarations,
                           const std::string& source) {
  std::map<std::size_t, std::string> lines;
  for (const auto& [index, declared] : declarations) {
    const auto& argument = arguments[index];
    const auto& given = argument.type;
    if (argument.memory != Argument::Memory::vector || !argument.fields.empty() ||
        argument.type_parameter || adds_nothing(declared, given) ||
        (argument.is_opaque && declared.scalar_bytes == 1))
      continue;

    // Of several kernels, one that agrees with the file settles the sign and the padding.
    const bool is_alike =
        declared.is_real() == given.is_real() && declared.scalar_bytes == given.scalar_bytes;
    const auto [first, last] = declarations.equal_range(index);
    const auto agrees = [&](const auto& other) { return adds_nothing(other.second, given); };
    if (is_alike && std::any_of(first, last, agrees)) continue;

    const bool is_padded = declared.is_padded || (is_alike && given.is_padded);
    const bool fits = file[index].data.size() % (declared.scalar_bytes * (is_padded ? 4 : 1)) == 0;
    const bool is_adopted = fits && !only_carries(declared, given, source);
    if (is_adopted || !lines.contains(index))
      lines[index] =
          fmt::format("{} {} {:d} {:d}\n", index, declared.scalar_name(), is_padded, is_adopted);
  }
  std::string text;
  for (const auto& [index, line] : lines) text += line;
  return text;
}

std::vector<std::string> retyping_warnings(const std::vector<Argument>& arguments,
                                           const std::string& lines) {
  std::vector<std::string> warnings;
  for (const auto& [index, type, is_adopted] : retypings_in(lines)) {
    warnings.push_back(fmt::format(
        "The kernel declares {} as {}{}, unlike the file, {}.", arguments.at(index).name,
        type.is_padded ? "vectors of 3 " : "", type.scalar_name(),
        is_adopted ? "so it is checked as that" : "but it is checked as the file's type"));
  }
  return warnings;
}

std::vector<Layout> layouts_of(const std::vector<Argument>& arguments, const std::string& lines) {
  std::vector<Layout> layouts;
  for (const auto& argument : arguments) layouts.push_back(argument.layout());
  for (const auto& [index, type, is_adopted] : retypings_in(lines)) {
    if (is_adopted) layouts.at(index) = Layout(type);
  }
  return layouts;
}

}  // namespace tuner::kernels::spec
