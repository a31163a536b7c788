#include "kernels/spec/t1/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/spec/t1/fill.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

using Memory = Argument::Memory;

constexpr double most_elements = 0x1p40;
constexpr std::size_t most_arguments = 256;

Tolerance read_tolerance(const Entry& entry, Tolerance tolerance) {
  using Method = Tolerance::Method;
  if (const auto method = entry.find("ValidationMethod")) {
    const auto name = method->keyword(
        {"AbsoluteDifference", "SideBySideComparison", "SideBySideRelativeComparison", "AllClose"});
    tolerance.method = name == "AbsoluteDifference" ? Method::summed : Method::relative;
    if (name == "SideBySideComparison") tolerance.method = Method::absolute;
    if (name == "AllClose") tolerance.method = Method::close;
  }
  if (const auto threshold = entry.find("ValidationThreshold")) {
    tolerance.loosens_integers = true;
    tolerance.threshold = as_real(as_operand(threshold->number()));
    if (*tolerance.threshold < 0) threshold->fail("it cannot be negative");
  }
  return tolerance;
}

std::optional<ElementType> named_type(const std::string& name, Language language) {
  const auto type = parse_element_type(name);
  return language == Language::cuda ? without_padding(type) : type;
}

ElementType read_type(const Entry& argument, Language language) {
  const auto type = argument.at("Type");
  const auto name = lower_case(trimmed(type.text()));
  if (name == "custom") {
    constexpr std::size_t largest = 1U << 16U;
    const auto bytes = read_count(argument.at("TypeSize"), {});
    if (bytes > largest) argument.at("TypeSize").fail("it is too large");
    return {ElementType::Kind::natural, 1, bytes};
  }
  if (const auto known = named_type(name, language)) return *known;
  type.fail(
      fmt::format("'{}' is none of bool, int8 to uint64, half, float, double, a vector such as "
                  "float4, custom, or a parameter's name",
                  type.text()));
}

// The data is kept in the first configuration's type, and converted number by number.
bool adopt_type_parameter(const Entry& type, Argument& argument, const Parameters& parameters) {
  const auto& list = parameters.list;
  const auto named = std::ranges::find(list, trimmed(type.text()), &TuningParameter::name);
  if (named == list.end() || named->type != "string") return false;
  const auto type_of = [&](const Value& value) {
    const auto found = built_in_type(to_text(value));
    if (!found || found->is_padded)
      type.fail(
          fmt::format("{} can be '{}', which is no number or vector of 2, 4, 8 or 16 in OpenCL C",
                      named->name, to_text(value)));
    return *found;
  };
  const auto first = parameters.first(1);
  argument.type = type_of(first.empty() ? named->values.front() : first.front().at(named->name));
  argument.type_parameter = static_cast<std::size_t>(named - list.begin());
  for (const auto& value : named->values) {
    if (type_of(value).is_real() != argument.type.is_real())
      type.fail(named->name + " names both integers and floating-point numbers");
    if (argument.memory == Memory::scalar && type_of(value).scalars != argument.type.scalars)
      type.fail(named->name + " names vectors of several widths, which a Scalar cannot follow");
  }
  return true;
}

std::vector<ElementType> read_fields(const Entry& argument, const ElementType& type,
                                     Language language) {
  std::vector<ElementType> fields;
  for (const auto& field : argument.items_at("Fields")) {
    const auto known = named_type(lower_case(trimmed(field.text())), language);
    if (!known) field.fail(fmt::format("'{}' is no type of a number or a vector", field.text()));
    // CUDA aligns nothing to more than 16 bytes, so a double4 lies as two double2 do.
    auto part = *known;
    if (language == Language::cuda && part.bytes() == 32) {
      part.scalars /= 2;
      fields.push_back(part);
    }
    fields.push_back(part);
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

std::string comparison_name(const Entry& argument) {
  const auto comparison = argument.find("Compare");
  return comparison ? comparison->keyword({"elements", "sum", "unordered", "none"}) : "elements";
}

template <typename Enum>
std::optional<Enum> choice_at(const Entry& entry, const char* key, const auto& names) {
  const auto given = entry.find(key);
  if (!given) return std::nullopt;
  return static_cast<Enum>(std::ranges::find(names, given->keyword({names.begin(), names.end()})) -
                           names.begin());
}

bool is_set_at(const Entry& entry, const char* key) {
  const auto flag = entry.find(key);
  return flag && flag->flag();
}

Sampler read_sampler(const Entry& entry) {
  using Addressing = Sampler::Addressing;
  const auto filter = entry.find("Filter");
  const Sampler sampler{choice_at<Addressing>(entry, "Addressing", Sampler::addressing_names)
                            .value_or(Addressing::clamp_to_edge),
                        is_set_at(entry, "Normalized"),
                        filter && filter->keyword({"Nearest", "Linear"}) == "Linear"};
  if (sampler.addressing >= Addressing::repeat && !sampler.is_normalized)
    entry.fail(R"(a sampler that repeats needs "Normalized": true)");
  return sampler;
}

// All sets share a buffer.
std::size_t read_shared_count(const Entry& size, const Parameters& parameters) try {
  return read_count(size, parameters.scope_of_lists());
} catch (const InputError&) {
  const auto used = size.expression(parameters.scope()).variables();
  if (used.empty()) throw;
  size.fail(fmt::format(
      "a buffer has one size for all candidates, so write max({0}) or min({0}) in place of {0}",
      parameters.list[used.front()].name));
}

void read_pixel(const Entry& entry, const ElementType& type, ImageFormat& image) {
  using Order = ImageFormat::Order;
  image.channel =
      static_cast<ImageFormat::Channel>(type.is_real() ? 0 : 1 + static_cast<int>(type.kind));
  image.channel_bytes = type.scalar_bytes;
  image.is_normalized = is_set_at(entry, "Normalized");
  const auto usual = type.scalars == 1 ? Order::r : type.scalars == 2 ? Order::rg : Order::rgba;
  image.order = choice_at<Order>(entry, "ChannelOrder", ImageFormat::order_names).value_or(usual);
  if (type.is_padded || type.scalar_bytes > 4 ||
      type.scalars != ImageFormat::channels_of_order.at(static_cast<std::size_t>(image.order)))
    entry.at("Type").fail(
        "a pixel has 1, 2 or 4 numbers of up to 32 bits, as many as its ChannelOrder names");
  if (image.is_normalized && (type.is_real() || type.scalar_bytes > 2))
    entry.at("Normalized").fail("only integers of 8 or 16 bits can be");
}

void read_image(const Entry& entry, Argument& argument, const Parameters& parameters) {
  using Type = ImageFormat::Type;
  if (argument.type_parameter) entry.at("Type").fail("an image's type cannot follow a parameter");
  auto& image = argument.image.emplace();
  read_pixel(entry, argument.type, image);
  const auto sizes = entry.at("Size").items();
  const auto usual = sizes.size() == 1   ? Type::line
                     : sizes.size() == 2 ? Type::plane
                                         : Type::volume;
  image.type = choice_at<Type>(entry, "ImageType", ImageFormat::type_names).value_or(usual);
  const auto axes = ImageFormat::axes_of_type.at(static_cast<std::size_t>(image.type));
  if (sizes.size() != axes)
    entry.at("Size").fail(fmt::format("an {} has a list of {}", image.type_name(),
                                      counted(static_cast<std::int64_t>(axes), "size")));
  double pixels = 1;
  for (std::size_t i = 0; i < axes; ++i)
    pixels *= static_cast<double>(image.size.at(i) = read_shared_count(sizes[i], parameters));
  if (pixels > most_elements) entry.at("Size").fail("the image is too large");
  argument.count = static_cast<std::size_t>(pixels);
}

// Not where a name can only mean its list of values, as in max(TILE).
bool follows_set(const Entry& number, const Parameters& parameters) try {
  return !number.holds_number() && !number.expression(parameters.scope()).variables().empty();
} catch (const InputError&) {
  return false;  // reading it in the other way will say what is wrong
}

// None unless they need a candidate's value of a parameter.
std::vector<Expression> read_own_values(const Entry& entry, const Argument& argument,
                                        const Parameters& parameters) {
  const auto numbers = entry.items_at("FillValue");
  const auto needs_set = [&](const Entry& number) { return follows_set(number, parameters); };
  std::vector<Expression> values;
  if (!argument.is_constant || std::ranges::none_of(numbers, needs_set)) return values;
  require_one_for_each(entry.at("FillValue"), numbers.size(), argument.layout());
  for (const auto& number : numbers) values.push_back(number.expression(parameters.scope()));
  return values;
}

void read_size(const Entry& entry, Argument& argument, const Parameters& parameters) {
  if (argument.has_only_size()) argument.count_text = entry.at("Size").text();
  if (argument.memory == Memory::scalar) {
    argument.count = 1;
    if (!entry.find("FillValue") && !entry.find("FillType")) entry.fail("FillValue is missing");
  } else if (argument.memory == Memory::scratch) {
    argument.own_count = entry.at("Size").expression(parameters.scope());
  } else if (argument.memory == Memory::local) {
    const auto size = entry.at("Size");
    const auto named =
        std::ranges::find(parameters.list, trimmed(size.text()), &TuningParameter::name);
    const bool is_fixed = named != parameters.list.end() && named->values.size() == 1;
    if (follows_set(size, parameters) && !is_fixed) {
      argument.own_count = size.expression(parameters.scope());
    } else {
      argument.count = read_count(size, parameters.scope_of_lists());
    }
  } else if (word_at(entry, "MemoryType") == "image") {
    read_image(entry, argument, parameters);
  } else if (entry.find("Size") || !is_from_file(entry)) {
    argument.count = read_shared_count(entry.at("Size"), parameters);
  }
}

Memory read_memory(const Entry& type, Language language) {
  const auto name =
      type.keyword({"Scalar", "Vector", "Image", "Sampler", "Local", "Scratch", "Symbol"});
  if (language == Language::cuda) {
    if (name == "Image" || name == "Sampler") type.fail("a CUDA kernel cannot be given textures");
    if (name == "Local") type.fail("CUDA has no such argument; give its bytes as SharedMemory");
  } else if (name == "Symbol") {
    type.fail("OpenCL has no symbols; pass it as a Vector");
  }
  if (name == "Scalar") return Memory::scalar;
  if (name == "Sampler") return Memory::sampler;
  if (name == "Local") return Memory::local;
  return name == "Scratch" ? Memory::scratch : Memory::vector;
}

// Kernel Tuner's MemType both copies a vector to the symbol of its name, and passes it.
void read_symbol(const Entry& entry, Argument& argument) {
  argument.is_passed = word_at(entry, "MemoryType") != "symbol";
  const auto named = entry.find("Symbol");
  if (argument.is_passed && !named && word_at(entry, "MemType") != "constant") return;
  if (argument.memory != Memory::vector) entry.fail("only a Vector can be copied to a symbol");
  argument.symbol = read_kernel_name(named ? *named : entry.at("Name"), Language::cuda);
  if (!argument.is_passed && entry.find("AccessType") && argument.is_written)
    entry.at("AccessType").fail("a Symbol is not read back, so it is ReadOnly");
  argument.is_written &= argument.is_passed;
}

Argument read_argument(const Entry& entry, std::size_t index, const Parameters& parameters,
                       Language language) {
  const auto name = entry.find("Name");
  Argument argument{.name = name ? name->text() : fmt::format("argument {}", index),
                    .memory = read_memory(entry.at("MemoryType"), language)};
  if (argument.memory == Memory::sampler) {
    argument.sampler = read_sampler(entry);
    return argument;
  }
  if (!adopt_type_parameter(entry.at("Type"), argument, parameters))
    argument.type = read_type(entry, language);
  const auto access = entry.find("AccessType");
  argument.is_written =
      argument.memory == Memory::vector &&
      (!access || access->keyword({"ReadOnly", "WriteOnly", "ReadWrite"}) != "ReadOnly");
  if (language == Language::cuda) read_symbol(entry, argument);
  read_size(entry, argument, parameters);
  argument.fields = read_fields(entry, argument.type, language);
  argument.is_opaque = argument.fields.empty() && word_at(entry, "Type") == "custom";
  argument.states_access = access.has_value();
  argument.is_output_only =
      argument.is_written && (access ? word_at(entry, "AccessType") == "writeonly"
                                     : !entry.find("FillType") && !entry.find("FillValue"));
  argument.is_constant = !entry.find("FillType") || word_at(entry, "FillType") == "constant";
  if (argument.memory == Memory::scalar)
    argument.own_values = read_own_values(entry, argument, parameters);
  argument.is_structured = entry.find("DataSource").has_value();
  if (const auto vary = entry.find("Vary")) argument.may_vary = vary->flag();
  if (comparison_name(entry) == "sum") argument.comparison = Comparison::sum;
  if (comparison_name(entry) == "unordered") argument.comparison = Comparison::unordered;
  return argument;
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
    // A real that rounding has moved a little can land on the next step.
    if (argument.image && argument.image->is_normalized &&
        !argument.tolerance.applies_to(argument.type))
      argument.tolerance = {Tolerance::Method::absolute, 1, true};
    const auto layout = argument.layout();
    if (argument.is_opaque || (layout.is_struct && layout.has_reals()))
      argument.tolerance.loosens_integers = false;
  }
}

}  // namespace

std::size_t read_count(const Entry& size, const Scope& scope) {
  const double count = size.positive(scope);
  if (count < 1 || count > most_elements)
    size.fail(fmt::format("no buffer has {:g} elements", count));
  return static_cast<std::size_t>(count);
}

bool is_from_file(const Entry& entry) { return word_at(entry, "FillType") == "binaryraw"; }

Entry expected_entry(const Entry& kernel, const std::string& name) {
  auto all = kernel.items_at("ReferenceArguments");
  std::erase_if(all, [&](const Entry& entry) { return entry.at("TargetName").text() != name; });
  return all.back();
}

std::vector<Argument> read_arguments(const Entry& kernel, const Parameters& parameters) {
  std::vector<Argument> arguments;
  for (const auto& entry : kernel.items_at("Arguments")) {
    if (arguments.size() == most_arguments)
      entry.fail(fmt::format("there are too many arguments: the limit is {}", most_arguments));
    arguments.push_back(read_argument(entry, arguments.size(), parameters, language_in(kernel)));
  }
  settle_comparisons(kernel, arguments);
  return arguments;
}

}  // namespace tuner::kernels::spec
