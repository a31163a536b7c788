#include "kernels/catalogue.hpp"

#include <fmt/core.h>

#include "tuner/error.hpp"
#include "tuner/opencl/devices.hpp"
#include "tuner/opencl/queue.hpp"
#include "tuner/text.hpp"

namespace tuner::kernels {

// Each is defined in the file of its name.
const Kernel& xgemm();

const std::vector<const Kernel*>& all_kernels() {
  static const std::vector<const Kernel*> all{&xgemm()};
  return all;
}

const Kernel& find_kernel(const std::string& name) {
  std::vector<std::string> names;
  for (const auto* kernel : all_kernels()) {
    if (kernel->name() == lower_case(name)) return *kernel;
    names.push_back(kernel->name());
  }
  throw InputError(fmt::format("unknown kernel '{}'; choose from {}", name, join(names)));
}

void require_fit(const Kernel& kernel, const Problem& problem, const Device& device) {
  std::vector<std::string> available;
  bool has_precision = false;
  for (const auto precision : kernel.precisions()) {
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
  const auto [largest, total, is_addressable] = kernel.footprint(problem);
  const auto most_in_one = static_cast<double>(device.max_allocation);
  const auto most_in_all = static_cast<double>(device.global_memory);
  if (largest >= most_in_one || total >= most_in_all) {
    throw InputError(fmt::format(
        "{} needs {} of device memory, {} of it in one buffer; {} has {}, and at most {} in one "
        "buffer. Choose a smaller size",
        to_text(problem), format_bytes(total), format_bytes(largest), device.name,
        format_bytes(most_in_all), format_bytes(most_in_one)));
  }
  if (!is_addressable) {
    throw InputError(to_text(problem) +
                     " has a buffer of more than 2^31 elements, which the kernel cannot address. "
                     "Choose a smaller size");
  }
}

WorkerServices worker_services() {
  return {.list_devices = opencl::take_inventory,
          .make_workload = [](int device, const Problem& problem) {
            // A second context would load the stand-in binaries that the library has cached.
            static const opencl::Queue queue(device);
            return find_kernel(problem.kernel).make_workload(problem, queue);
          }};
}

}  // namespace tuner::kernels
