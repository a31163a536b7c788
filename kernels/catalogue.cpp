#include "kernels/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/clblast/calls/family_plan.hpp"
#include "kernels/native/native_kernel.hpp"
#include "kernels/peaks.hpp"
#include "kernels/peers/executor.hpp"
#include "kernels/spec/executor.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tuner/backend/cuda/backend.hpp"
#include "tuner/backend/cuda/driver.hpp"
#include "tuner/backend/nvml.hpp"
#include "tuner/backend/opencl/backend.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"
#include "tuner/measure/objective.hpp"

namespace tuner::kernels {
namespace {

Inventory all_devices() {
  auto inventory = opencl::take_inventory();
  cuda::add_cards(inventory);
  return inventory;
}

// A worker opens each once. A second OpenCL context would load the stand-in binaries that CLBlast
// has cached.
Backend& backend_for(const Device& device, const Problem& problem) {
  if (spec::is_source(problem) && spec::language_of(problem) == Language::cuda) {
    static cuda::Backend backend(device);
    return backend;
  }
  static opencl::Backend backend(device.index);
  return backend;
}

std::unique_ptr<Executor> executor_for(const Problem& problem, Backend& backend) {
  if (spec::is_source(problem)) return spec::make_executor(problem, backend);
  const auto& opencl = opencl::Backend::from(backend);
  if (problem.kernel == peers::problem_name) return peers::make_executor(problem, opencl);
  if (problem.kernel == peaks::problem_name) return peaks::make_executor(problem, opencl);
  if (problem.kernel == calls::problem_name) return calls::make_executor(problem, opencl);
  return find_kernel(problem.kernel).make_executor(problem, backend);
}

}  // namespace

const std::vector<const Kernel*>& clblast_kernels() {
  static const auto all = made<Kernel>();
  return all;
}

const std::vector<const Kernel*>& built_in_kernels() {
  static const auto all = [] {
    auto listed = clblast_kernels();
    std::ranges::copy(made<native::NativeKernel>(), std::back_inserter(listed));
    return listed;
  }();
  return all;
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
  if (lower_case(name).ends_with(".cl") || lower_case(name).ends_with(".cu"))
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
  if (problem.user_kernel) return problem.user_kernel.get();
  const auto* kernel = known_kernel(problem.kernel);
  const bool takes_it = kernel != nullptr && kernel->name() == problem.kernel &&
                        kernel->takes(with_criterion(problem, {}));
  return takes_it ? kernel : nullptr;
}

const Kernel* clblast_kernel_of(const Problem& problem) {
  const auto* kernel = kernel_of(problem);
  return kernel != nullptr && kernel->is_clblasts() ? kernel : nullptr;
}

Language language_of(const Problem& problem) {
  return problem.user_kernel ? problem.user_kernel->spec().language : Language::opencl;
}

bool is_for_clblast(const Problem& problem) {
  const auto* kernel = kernel_of(problem);
  return kernel != nullptr ? kernel->is_clblasts() : problem.precision != Precision::unstated;
}

std::string kernel_names() {
  std::vector<std::string> names;
  for (const auto* kernel : built_in_kernels()) names.push_back(kernel->name());
  return join(names);
}

void require_fit(const Kernel& kernel, const Problem& problem, const Device& device) {
  if (!device.supports(language_of(problem))) {
    throw InputError(
        language_of(problem) == Language::cuda
            ? fmt::format("{} is a CUDA kernel, which needs an NVIDIA GPU and its driver, but the "
                          "device is {}; 'tuner devices' lists what there is",
                          kernel.name(), device.name)
            : fmt::format(
                  "{} is an OpenCL kernel, and only CUDA lists {}; 'tuner devices' says why",
                  kernel.name(), device.name));
  }
  if (Objective(problem).needs_cuda() && language_of(problem) != Language::cuda)
    throw InputError(fmt::format(
        "only a CUDA kernel reports {}, {} and {}, so the objective {} does not suit {}",
        registers_metric, spills_metric, shared_metric, Objective(problem).text(), kernel.name()));
  std::vector<std::string> available;
  bool has_precision = false;
  for (const auto precision : kernel.info().precisions) {
    if (!kernel.missing_extension(precision, device).empty()) continue;
    available.push_back(std::to_string(number(precision)));
    has_precision = has_precision || precision == problem.precision;
  }
  if (!has_precision) {
    const auto missing = kernel.missing_extension(problem.precision, device);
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
  static Backend* in_use = nullptr;
  return {.list_devices = all_devices,
          .make_executor =
              [](const Device& device, const Problem& given) {
                const auto problem = with_criterion(given, {});
                in_use = &backend_for(device, problem);
                return executor_for(problem, *in_use);
              },
          .energy_counter = nvml::energy_counter,
          .set_cold_cache = [](bool is_cold) { in_use->set_cold_cache(is_cold); }};
}

}  // namespace tuner::kernels
