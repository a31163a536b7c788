#include "kernels/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/executor.hpp"
#include "kernels/native/catalogue.hpp"
#include "kernels/native/native_kernel.hpp"
#include "kernels/peers/executor.hpp"
#include "kernels/spec/executor.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tuner/backend/opencl/backend.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels {

const std::vector<const Kernel*>& all_kernels() {
  static const auto all = made<Kernel>();
  return all;
}

const std::vector<const Kernel*>& built_in_kernels() {
  static const auto all = [] {
    auto listed = all_kernels();
    std::ranges::copy(native::all_kernels(), std::back_inserter(listed));
    return listed;
  }();
  return all;
}

bool is_native(const Kernel& kernel) {
  return std::ranges::count(native::all_kernels(), &kernel) > 0;
}

const Kernel* known_kernel(const std::string& name) {
  const auto& all = built_in_kernels();
  const auto wanted = lower_case(name);
  auto found = std::ranges::find(all, wanted, &Kernel::name);
  if (found == all.end() && !wanted.empty()) {
    found = std::ranges::find(all, wanted,
                              [](const Kernel* kernel) { return kernel->info().stock_program; });
  }
  return found == all.end() ? nullptr : *found;
}

const Kernel& find_kernel(const std::string& name) {
  if (const auto* kernel = known_kernel(name)) return *kernel;
  if (lower_case(name).ends_with(".cl"))
    throw InputError(name +
                     " needs a T1 FILE.json that names it, with its parameters and arguments; give "
                     "that to --kernel. tutorial.md shows one");
  throw InputError(fmt::format("unknown kernel '{}'; choose from {}, or name a FILE.json", name,
                               kernel_names()));
}

const Kernel& kernel_for(const Problem& problem) {
  return problem.user_kernel ? *problem.user_kernel : find_kernel(problem.kernel);
}

const Kernel* kernel_of(const Problem& problem) {
  const auto* kernel = known_kernel(problem.kernel);
  if (kernel == nullptr || is_native(*kernel) || kernel->name() != problem.kernel ||
      problem.precision == Precision::unstated)
    return nullptr;
  const auto is_size_for = [](const auto& given, const auto& usual) {
    const auto* size = std::get_if<std::int64_t>(&given.second);
    return given.first == usual.first && size != nullptr && *size > 0;
  };
  return std::ranges::equal(problem.arguments, kernel->info().default_arguments, is_size_for)
             ? kernel
             : nullptr;
}

const Kernel* built_in_kernel_of(const Problem& problem) {
  const Kernel* ours = native::kernel_of(problem);
  return ours != nullptr ? ours : kernel_of(problem);
}

std::string kernel_names() {
  std::vector<std::string> names;
  for (const auto* kernel : built_in_kernels()) names.push_back(kernel->name());
  return join(names);
}

void require_fit(const Kernel& kernel, const Problem& problem, const Device& device) {
  std::vector<std::string> available;
  bool has_precision = false;
  for (const auto precision : kernel.info().precisions) {
    if (!device.missing_extension(precision).empty()) continue;
    available.push_back(std::to_string(number(precision)));
    has_precision = has_precision || precision == problem.precision;
  }
  if (!has_precision) {
    const auto missing = device.missing_extension(problem.precision);
    throw InputError(fmt::format(
        "{} has no precision {} on {}{}; choose from {}", kernel.name(), number(problem.precision),
        device.name, missing.empty() ? "" : ", which lacks " + missing, join(available)));
  }
  if (const auto obstacle = kernel.obstacle(problem, device); !obstacle.empty())
    throw InputError(obstacle);
  const auto footprint = kernel.footprint(problem);
  const auto [largest, total, is_addressable] = footprint;
  if (!footprint.fits(device)) {
    throw InputError(fmt::format(
        "{} needs {} of device memory, {} of it in one buffer; {} has {}, and at most {} in one "
        "buffer. Choose a smaller size",
        to_text(problem), format_bytes(total), format_bytes(largest), device.name,
        format_bytes(static_cast<double>(device.global_memory)),
        format_bytes(static_cast<double>(device.max_allocation))));
  }
  if (!is_addressable) {
    throw InputError(to_text(problem) +
                     " has a buffer of more than 2^31 elements, which the kernel cannot address. "
                     "Choose a smaller size");
  }
}

WorkerServices worker_services() {
  return {.list_devices = opencl::take_inventory,
          .make_executor = [](int device, const Problem& problem) {
            // A second context would load the stand-in binaries that the library has cached.
            static const opencl::Backend backend(device);
            if (spec::is_source(problem)) return spec::make_executor(problem, backend);
            if (problem.kernel == peers::problem_name)
              return peers::make_executor(problem, backend);
            if (problem.kernel == calls::problem_name) {
              return clblast::make_calls_workload(problem.precision,
                                                  calls::family_of(problem).tables(), backend);
            }
            return find_kernel(problem.kernel).make_executor(problem, backend);
          }};
}

}  // namespace tuner::kernels
