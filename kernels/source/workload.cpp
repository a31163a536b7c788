#include "kernels/source/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "kernels/source/dispatching.hpp"
#include "kernels/source/program_text.hpp"
#include "kernels/source/specification.hpp"
#include "tuner/files.hpp"
#include "tuner/opencl/guarded_buffer.hpp"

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
  std::optional<opencl::FencedBuffer> scratch;
  std::size_t local_bytes = 0;
};

// A buffer may have any type: Kernel Tuner's files call them all float.
bool agree(const Argument& argument, const opencl::Declaration& declared) {
  if (declared.space == 0) return true;
  if (declared.space == CL_KERNEL_ARG_ADDRESS_LOCAL) return argument.memory == Memory::local;
  if (declared.space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
    return argument.memory == Memory::vector || argument.memory == Memory::scratch;
  const auto type = parse_element_type(declared.type);
  const auto is_real = [](const ElementType& of) { return of.kind == ElementType::Kind::real; };
  const bool is_raw = argument.type.scalar_bytes == 1;
  return argument.memory == Memory::scalar &&
         (!type || is_raw || is_real(*type) == is_real(argument.type));
}

void set(cl_kernel kernel, std::size_t index, const std::string& name, std::size_t bytes,
         const void* value) {
  const auto status = clSetKernelArg(kernel, static_cast<cl_uint>(index), bytes, value);
  if (status == CL_SUCCESS) return;
  throw CandidateFailure(Status::launch_failed,
                         fmt::format("the kernel declares {} otherwise than the file does: {}",
                                     name, opencl::status_text(status)));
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
    dispatches_ = specification_.dispatches(program, configuration_);
    if (dispatches_.empty())
      throw CandidateFailure(Status::launch_failed, "none of its Launches takes place");
    const auto& role = is_other ? attachment::reference : attachment::program;
    const auto [built, is_new] = programs_.try_emplace(
        {role, configuration_}, queue_,
        definition_lines(specification_.definitions(program, configuration_)) + read(role),
        program.options + " -cl-kernel-arg-info");
    program_ = &built->second;
    on_device([&] {
      size_memory();
      for (const auto& dispatch : dispatches_) require_agreement(dispatch);
    });
    if (is_new && queue_.is_cpu()) on_device([&] { rehearse(); });
  }

  void forget_programs() override { programs_.clear(); }

  void reset(std::size_t /*shape*/) override {
    for (const auto& slot : slots_) {
      if (slot.pristine) slot.buffer->restore();
      if (slot.scratch) slot.scratch->poison();
    }
  }

  Sample run(std::size_t /*shape*/) override {
    return on_device([&] { return execute(dispatches_); });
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

  [[nodiscard]] std::int64_t scratch_bytes(std::size_t /*shape*/) const override {
    std::size_t bytes = 0;
    for (const auto& slot : slots_) bytes += slot.scratch ? slot.scratch->size() : 0;
    return static_cast<std::int64_t>(bytes);
  }

 private:
  [[nodiscard]] std::string read(const std::string& role) const {
    return read_whole_file(files_.at(role));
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

  void size_memory() {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      const auto& argument = arguments_[i];
      if (argument.has_data()) continue;
      const auto bytes = specification_.bytes(argument, configuration_);
      if (argument.memory == Memory::local) slots_[i].local_bytes = bytes;
      if (argument.memory == Memory::scratch) slots_[i].scratch.emplace(queue_, bytes);
    }
  }

  void require_agreement(const Dispatch& dispatch) const {
    auto* const kernel = program_->kernel(dispatch.kernel_name);
    const auto name = dispatches_.size() == 1 ? "the kernel" : dispatch.kernel_name;
    const auto declared = opencl::declarations(kernel);
    const auto given = dispatch.arguments.size();
    if (specification_.shared_bytes > 0 && declared.size() == given + 1) {
      set(kernel, given, "SharedMemory", specification_.shared_bytes, nullptr);
    } else if (declared.size() != given) {
      throw CandidateFailure(Status::launch_failed,
                             fmt::format("{} takes {} arguments, and Arguments lists {}", name,
                                         declared.size(), given));
    }
    for (std::size_t i = 0; i < given; ++i) {
      const auto* index = std::get_if<ArgumentIndex>(&dispatch.arguments[i]);
      const auto& argument = index != nullptr ? arguments_[index->value] : whole_number_;
      if (agree(argument, declared[i])) continue;
      throw CandidateFailure(
          Status::launch_failed,
          fmt::format("{} declares {} as {}, which its Type and MemoryType are not", name,
                      argument.name, declared[i].type));
    }
  }

  void bind(cl_kernel kernel, const Dispatch& dispatch) const {
    for (std::size_t i = 0; i < dispatch.arguments.size(); ++i) {
      if (const auto* number = std::get_if<std::int32_t>(&dispatch.arguments[i])) {
        set(kernel, i, whole_number_.name, sizeof *number, number);
        continue;
      }
      const auto index = std::get<ArgumentIndex>(dispatch.arguments[i]).value;
      const auto& [argument, slot] = std::tie(arguments_[index], slots_[index]);
      if (argument.memory == Memory::scalar) {
        set(kernel, i, argument.name, slot.scalar.size(), slot.scalar.data());
      } else if (argument.memory == Memory::local) {
        set(kernel, i, argument.name, slot.local_bytes, nullptr);
      } else {
        auto* const handle = slot.scratch ? slot.scratch->handle() : slot.buffer->handle();
        set(kernel, i, argument.name, sizeof(cl_mem), static_cast<const void*>(&handle));
      }
    }
  }

  // PoCL generates code at the first launch, which is then part of the build. One work-group brings
  // that about, but a kernel of one dimension may share out its work by the number of groups, and a
  // later launch may need all that an earlier one writes.
  void rehearse() const {
    auto dispatches = dispatches_;
    auto& launch = dispatches.front().launch;
    if (dispatches.size() == 1 && launch.dimensions > 1 &&
        std::ranges::max(launch.global) < wide_grid)
      launch.global = launch.local;
    execute(dispatches);
  }

  Sample execute(const std::vector<Dispatch>& dispatches) const {
    for (const auto& slot : slots_) {
      if (slot.pristine)
        queue_.copy(slot.pristine.get(), slot.buffer->handle(), slot.buffer->original().size());
    }
    return launch_all(
        queue_, *program_, dispatches,
        [this](cl_kernel kernel, const Dispatch& dispatch) { bind(kernel, dispatch); });
  }

  void read_back() {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      auto& slot = slots_[i];
      if (slot.buffer) slot.buffer->collect();
      if (const auto side = slot.scratch ? slot.scratch->trespass() : std::nullopt)
        throw CandidateFailure(Status::wrong_result, "wrote " + *side + " " + arguments_[i].name);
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
      execute(dispatches_);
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
  std::map<std::pair<std::string, Configuration>, opencl::Program> programs_;
  Argument whole_number_{.entry = specification_.file,
                         .name = "the value of an expression",
                         .type = parse_element_type("int32").value()};

  Configuration configuration_;
  bool is_reference_ = false;
  std::vector<Dispatch> dispatches_;
  opencl::Program* program_ = nullptr;
};

}  // namespace

std::unique_ptr<Workload> make_workload(const Problem& problem, const opencl::Queue& queue) {
  return std::make_unique<SourceWorkload>(problem, queue);
}

}  // namespace tuner::kernels::source
