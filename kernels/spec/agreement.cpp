#include "kernels/spec/agreement.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "kernels/spec/declared_type.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {
namespace {

class Agreement {
 public:
  explicit Agreement(const BuiltKernel& built) : built_(built) {}

  void require_of(const Dispatch& dispatch, const std::string& kernel) {
    const auto declared =
        built_.backend.declaration(built_.program, dispatch.kernel_name).arguments;
    const auto given = dispatch.arguments.size();
    const bool may_take_more =
        built_.spec.shared_memory && built_.spec.language == Language::opencl;
    if (declared.size() != given && (!may_take_more || declared.size() != given + 1))
      refuse(fmt::format("{} takes {} arguments, and Arguments lists {}", kernel, declared.size(),
                         given));
    for (std::size_t i = 0; i < given; ++i) {
      const auto* index = std::get_if<ArgumentIndex>(&dispatch.arguments[i]);
      auto argument = index != nullptr ? built_.spec.arguments[index->value]
                                       : Argument{.name = "the value of an expression",
                                                  .type = {ElementType::Kind::integer}};
      argument.type = built_.spec.type(argument, built_.set);
      require_fit(kernel, argument, declared[i]);
      if (const auto type = type_of(declared[i]); type && index != nullptr)
        types.emplace(index->value, *type);
    }
  }

  std::multimap<std::size_t, ElementType> types;

 private:
  using Kind = ArgumentType::Kind;

  [[noreturn]] static void refuse(const std::string& cause) {
    throw CandidateFailure(Status::launch_failed, cause);
  }

  static Kind kind_of(const Argument& argument) {
    if (argument.image) return Kind::image;
    if (argument.memory == Argument::Memory::scalar) return Kind::scalar;
    if (argument.memory == Argument::Memory::sampler) return Kind::sampler;
    return argument.memory == Argument::Memory::local ? Kind::local_memory : Kind::buffer;
  }

  static std::string advice(const ArgumentType& declared) {
    if (declared.kind == Kind::sampler) return R"(; describe it with "MemoryType": "Sampler")";
    if (declared.kind != Kind::image) return {};
    const auto known =
        std::ranges::find(ImageFormat::type_names, declared.name) - ImageFormat::type_names.begin();
    if (known == std::ssize(ImageFormat::type_names))
      return ", and such images cannot be described";
    constexpr std::array sizes{"WIDTH",
                               "WIDTH",
                               "WIDTH, LAYERS",
                               "WIDTH, HEIGHT",
                               "WIDTH, HEIGHT, LAYERS",
                               "WIDTH, HEIGHT, DEPTH"};
    return fmt::format(
        R"(; describe it with "MemoryType": "Image", "ImageType": "{}", "Size": [{}], and a pixel's "Type")",
        declared.name, sizes.at(static_cast<std::size_t>(known)));
  }

  std::optional<ElementType> type_of(const ArgumentType& declared) {
    if (declared.kind == Kind::image || declared.kind == Kind::sampler) return std::nullopt;
    const auto name = declared.name.substr(0, declared.name.find('*'));
    if (built_.spec.language == Language::cuda) return without_padding(built_in_type(name));
    if (!known_.contains(name))
      known_[name] = built_.resolves_types
                         ? resolve_type(built_.backend, built_.source, built_.options, name)
                         : built_in_type(name);
    return known_[name];
  }

  // Empty if a value of the argument's type will do. Otherwise, what a name of the user's stands
  // for.
  std::optional<std::string> misfit_of_value(const Argument& argument,
                                             const ArgumentType& declared) {
    const auto& given = argument.type;
    if (const auto type = type_of(declared)) {
      const bool is_struct = argument.is_opaque || !argument.fields.empty();
      if (type->bytes() == given.bytes() &&
          (is_struct || (type->is_real() == given.is_real() && type->scalars == given.scalars)))
        return std::nullopt;
      return built_in_type(declared.name) ? "" : " (" + type->name() + ")";
    }
    std::optional<std::size_t> bytes;
    if (declared.bytes > 0) {
      bytes = declared.bytes;
    } else if (built_.resolves_types) {
      bytes = size_of_type(built_.backend, built_.source, built_.options, declared.name);
    }
    if (!bytes || bytes == given.bytes()) return std::nullopt;
    return fmt::format(" ({} bytes)", *bytes);
  }

  void require_fit(const std::string& kernel, const Argument& argument,
                   const ArgumentType& declared) {
    if (declared.kind == Kind::unknown) return;
    std::optional<std::string> misfit;
    if (declared.kind != kind_of(argument) ||
        (argument.image && declared.name != argument.image->type_name())) {
      misfit = declared.kind == Kind::local_memory ? " in local memory" : "";
    } else if (declared.kind == Kind::scalar) {
      misfit = misfit_of_value(argument, declared);
    }
    if (misfit)
      refuse(fmt::format("{} declares {} as {}{}, the file as {}{}", kernel, argument.name,
                         declared.name, *misfit, argument.description(), advice(declared)));
    if (declared.is_written_image && !argument.is_written)
      refuse(fmt::format("{} declares {} as an image that it writes, the file as ReadOnly", kernel,
                         argument.name));
  }

  const BuiltKernel& built_;
  std::map<std::string, std::optional<ElementType>> known_;
};

}  // namespace

std::multimap<std::size_t, ElementType> require_agreement(const BuiltKernel& built,
                                                          const std::vector<Dispatch>& dispatches) {
  Agreement agreement(built);
  for (const auto& dispatch : dispatches)
    agreement.require_of(dispatch, dispatches.size() == 1 ? "the kernel" : dispatch.kernel_name);
  return std::move(agreement.types);
}

}  // namespace tuner::kernels::spec
