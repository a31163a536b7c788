#include "kernels/source/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "kernels/source/program_text.hpp"
#include "kernels/source/specification.hpp"
#include "tuner/files.hpp"
#include "tuner/opencl/guarded_buffer.hpp"
#include "tuner/opencl/program.hpp"

namespace tuner::kernels::source {
namespace {

using Memory = Argument::Memory;

// PoCL generates other code for a grid that is this wide.
constexpr std::size_t wide_grid = 65'536;

struct Slot {
  std::string scalar;
  std::optional<opencl::GuardedBuffer> buffer;
  opencl::Buffer pristine;  // of one that the kernel writes
  std::optional<Expectation> expectation;
};

template <typename Action>
auto on_device(const Action& action) {
  try {
    return action();
  } catch (const opencl::Error& error) {
    throw CandidateFailure(Status::launch_failed, error.what());
  }
}

// A buffer may have any type: Kernel Tuner's files call them all float.
bool agree(const Argument& argument, const opencl::Declaration& declared) {
  if (declared.space == 0) return true;
  if (declared.space == CL_KERNEL_ARG_ADDRESS_LOCAL) return argument.memory == Memory::local;
  if (declared.space != CL_KERNEL_ARG_ADDRESS_PRIVATE) return argument.memory == Memory::vector;
  const auto type = parse_element_type(declared.type);
  const auto is_real = [](const ElementType& of) { return of.kind == ElementType::Kind::real; };
  const bool is_raw = argument.type.scalar_bytes == 1;
  return argument.memory == Memory::scalar &&
         (!type || is_raw || is_real(*type) == is_real(argument.type));
}

class SourceWorkload final : public Workload {
 public:
  SourceWorkload(const Problem& problem, const opencl::Queue& queue)
      : files_(problem.attachments),
        queue_(queue),
        specification_(read(attachment::problem), problem.kernel),
        arguments_(specification_.arguments),
        slots_(arguments_.size()) {
    make_data(true);
  }

  [[nodiscard]] Installation describe() const override { return {}; }
  void probe() override { queue_.probe(); }

  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    configuration_ = configuration;
    is_reference_ = shapes.front() == as_reference;
    for (std::size_t i = 0; i < slots_.size() && !is_reference_; ++i) {
      const auto& argument = arguments_[i];
      if (argument.is_compared && !slots_[i].expectation)
        slots_[i].expectation.emplace(argument.type, read(attachment::expected(i)),
                                      argument.tolerance);
    }
  }

  void build(Fidelity /*fidelity*/) override {
    const bool is_other = is_reference_ && specification_.reference;
    const auto& program = is_other ? *specification_.reference : specification_.program;
    launch_ = program.launch.launch(specification_.parameters.operands(configuration_));
    const auto& role = is_other ? attachment::reference : attachment::program;
    auto& kernel = kernels_[{role, configuration_}];
    const bool is_new = !kernel;
    if (is_new) {
      kernel = opencl::build_kernel(
          queue_,
          definition_lines(specification_.definitions(program, configuration_)) + read(role),
          program.options + " -cl-kernel-arg-info", program.kernel_name);
    }
    kernel_ = kernel.get();
    on_device([&] {
      bind();
      if (is_new && queue_.is_cpu()) rehearse();
    });
  }

  void reset(std::size_t /*shape*/) override {
    for (const auto& slot : slots_) {
      if (slot.pristine) slot.buffer->restore();
    }
  }

  Sample run(std::size_t /*shape*/) override {
    return on_device([&] { return execute(launch_); });
  }

  void collect(std::size_t /*shape*/) override {
    on_device([&] {
      read_back();
      if (is_reference_ && nans() > 0) require_nans_of_its_own();
    });
  }

  void check(std::size_t /*shape*/) override {
    require_bounds();
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (!arguments_[i].is_compared) continue;
      const auto output = slots_[i].buffer->collected();
      if (is_reference_) {
        keep(attachment::expected(i), output);
      } else if (const auto fault = slots_[i].expectation->fault_in(output)) {
        throw CandidateFailure(Status::wrong_result, arguments_[i].name + *fault);
      }
    }
  }

 private:
  [[nodiscard]] std::string read(const std::string& role) const {
    return read_file(files_.at(role));
  }

  void keep(const std::string& role, std::span<const std::byte> data) const {
    std::ofstream out(files_.at(role), std::ios::binary);
    if (!out.write(reinterpret_cast<const char*>(data.data()), std::ssize(data)).flush())
      throw std::runtime_error("there is no memory to keep the reference's output");
  }

  void make_data(bool with_poison) {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      const auto& argument = arguments_[i];
      auto& slot = slots_[i];
      if (argument.memory == Memory::scalar) slot.scalar = read(attachment::data(i));
      if (argument.memory != Memory::vector) continue;
      const auto content = read(attachment::data(i));
      const auto bytes = std::as_bytes(std::span(content));
      slot.buffer.emplace(queue_, bytes,
                          with_poison ? argument.type.guard(i) : std::vector{std::byte{0}});
      if (!argument.is_written || slot.pristine) continue;
      slot.pristine = queue_.allocate(bytes.size());
      queue_.write(slot.pristine, 0, bytes);
    }
  }

  void bind() const {
    const auto declared = opencl::declarations(kernel_);
    const auto wanted = declared.size();
    const bool takes_shared = specification_.shared_bytes > 0 && wanted == slots_.size() + 1;
    if (takes_shared) set(slots_.size(), "SharedMemory", specification_.shared_bytes, nullptr);
    if (wanted != slots_.size() && !takes_shared) {
      throw CandidateFailure(Status::launch_failed,
                             fmt::format("the kernel takes {} arguments, and Arguments lists {}",
                                         wanted, slots_.size()));
    }
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      const auto& argument = arguments_[i];
      if (!agree(argument, declared[i])) {
        throw CandidateFailure(
            Status::launch_failed,
            fmt::format("the kernel declares {} as {}, which its Type and MemoryType are not",
                        argument.name, declared[i].type));
      }
      if (argument.memory == Memory::scalar) {
        set(i, argument.name, slots_[i].scalar.size(), slots_[i].scalar.data());
      } else if (argument.memory == Memory::local) {
        set(i, argument.name, specification_.local_bytes(argument, configuration_), nullptr);
      } else {
        auto* const handle = slots_[i].buffer->handle();
        set(i, argument.name, sizeof(cl_mem), static_cast<const void*>(&handle));
      }
    }
  }

  void set(std::size_t index, const std::string& name, std::size_t bytes, const void* value) const {
    const auto status = clSetKernelArg(kernel_, static_cast<cl_uint>(index), bytes, value);
    if (status == CL_SUCCESS) return;
    throw CandidateFailure(Status::launch_failed,
                           fmt::format("the kernel declares {} otherwise than the file does: {}",
                                       name, opencl::status_text(status)));
  }

  // PoCL generates code at the first launch, which is then part of the build. One work-group brings
  // that about, but a kernel of one dimension may share out its work by the number of groups.
  void rehearse() const {
    auto launch = launch_;
    if (launch.dimensions > 1 && std::ranges::max(launch.global) < wide_grid)
      launch.global = launch.local;
    execute(launch);
  }

  Sample execute(const Launch& launch) const {
    for (const auto& slot : slots_) {
      if (slot.pristine)
        queue_.copy(slot.pristine.get(), slot.buffer->handle(), slot.buffer->original().size());
    }
    return opencl::run_kernel(queue_, kernel_, std::span(launch.global).first(launch.dimensions),
                              launch.local.data());
  }

  void read_back() {
    for (auto& slot : slots_) {
      if (slot.buffer) slot.buffer->collect();
    }
  }

  void require_bounds() const {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      const auto& buffer = slots_[i].buffer;
      if (!buffer) continue;
      if (const auto side = buffer->trespass())
        throw CandidateFailure(Status::wrong_result, "wrote " + *side + " " + arguments_[i].name);
      if (!arguments_[i].is_written && !buffer->content_is_unchanged())
        throw CandidateFailure(Status::wrong_result,
                               "wrote over " + arguments_[i].name + ", which is ReadOnly");
    }
  }

  [[nodiscard]] std::size_t nans() const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (arguments_[i].is_compared)
        count += count_nans(arguments_[i].type, slots_[i].buffer->collected());
    }
    return count;
  }

  // Else a reference that reads the guard zones would condemn every candidate that does not.
  void require_nans_of_its_own() {
    require_bounds();
    std::size_t scalars = 0;
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (arguments_[i].is_compared)
        scalars += slots_[i].buffer->original().size() / arguments_[i].type.scalar_bytes;
    }
    if (nans() == scalars) throw CandidateFailure(Status::wrong_result, "all of its output is NaN");
    const auto nans_under = [&](bool with_poison) {
      make_data(with_poison);
      bind();
      execute(launch_);
      read_back();
      return nans();
    };
    const auto without_poison = nans_under(false);
    if (nans_under(true) != without_poison)
      throw CandidateFailure(Status::wrong_result,
                             "its output depends on what lies beyond a buffer");
  }

  std::map<std::string, std::string> files_;
  const opencl::Queue& queue_;
  Specification specification_;
  const std::vector<Argument>& arguments_;
  std::vector<Slot> slots_;
  std::map<std::pair<std::string, Configuration>, opencl::Kernel> kernels_;

  Configuration configuration_;
  bool is_reference_ = false;
  Launch launch_;
  cl_kernel kernel_ = nullptr;
};

}  // namespace

std::unique_ptr<Workload> make_workload(const Problem& problem, const opencl::Queue& queue) {
  return std::make_unique<SourceWorkload>(problem, queue);
}

}  // namespace tuner::kernels::source
