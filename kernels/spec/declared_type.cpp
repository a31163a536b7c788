#include "kernels/spec/declared_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <regex>
#include <sstream>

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

}  // namespace

std::optional<ElementType> built_in_type(const std::string& declared) {
  static const std::regex form(
      "(?:(u)nsigned |(u))?(char|short|int|long|half|float|double)(2|3|4|8|16)?");
  const auto name = without_pointer(declared);
  std::smatch parts;
  if (!std::regex_match(name, parts, form)) return std::nullopt;
  auto type = parse_element_type(parts.format("$1$2$3"));
  if (type && parts[4].matched) {
    const auto width = parse_number<std::size_t>(parts.str(4)).value();
    type->scalars = std::bit_ceil(width);
    type->is_padded = width == 3;
  }
  return type;
}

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

std::string retyping_line(std::size_t argument, const ElementType& type) {
  return fmt::format("{} {}\n", argument, type.scalar_name());
}

std::vector<Layout> layouts_of(const std::vector<Argument>& arguments, const std::string& lines) {
  std::vector<Layout> layouts;
  for (const auto& argument : arguments) layouts.push_back(argument.layout());
  std::istringstream in(lines);
  std::size_t index = 0;
  for (std::string name; in >> index >> name;)
    layouts.at(index) = Layout(parse_element_type(name).value());
  return layouts;
}

}  // namespace tuner::kernels::spec
