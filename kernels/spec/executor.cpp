#include "kernels/spec/executor.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <fstream>

#include "kernels/spec/agreement.hpp"
#include "kernels/spec/checks/own_error.hpp"
#include "kernels/spec/checks/reference_run.hpp"
#include "kernels/spec/checks/rewrite.hpp"
#include "kernels/spec/declared_type.hpp"
#include "kernels/spec/launcher.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/resources.hpp"

namespace tuner::kernels::spec {
namespace {

using Memory = Argument::Memory;
using Build = InputSet::Build;

// PoCL generates other code for a grid that is this wide.
constexpr std::size_t wide_grid = 65'536;

// Local memory is counted in powers of two.
std::string size_text(double bytes) {
  return bytes < 0x1p20 ? fmt::format("{:.6g} kB", bytes / 0x1p10)
                        : fmt::format("{:.6g} MB", bytes / 0x1p20);
}

class SpecExecutor final : public Executor {
 public:
  SpecExecutor(std::map<std::string, std::string> files, const Backend& backend,
               ProgramCache& cache)
      : files_(std::move(files)),
        cache_(cache),
        backend_(backend),
        spec_(deserialise(read(attachment::spec))),
        arguments_(spec_.arguments) {
    keep_freed_memory();  // each set of inputs takes buffers of the same sizes as the last
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      file_inputs_.push_back(
          {arguments_[i].layout(), arguments_[i].has_data() ? read(attachment::data(i)) : ""});
    }
  }

  [[nodiscard]] Installation describe() const override { return {}; }
  void probe() override { backend_.probe(); }

  // The data of the file's inputs and of the last request's stay on the device.
  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    configuration_ = configuration;
    adopt_types();
    std::erase_if(kept_, [&](const auto& entry) {
      return entry.second.set.is_reference ||
             (!entry.first.empty() && std::ranges::count(shapes, entry.first) == 0);
    });
    cases_.clear();
    for (const auto& shape : shapes) {
      auto& item = kept_.try_emplace(shape, shape).first->second;
      if (!item.data) load(item);
      item.largest_error = 0;
      item.runs = 0;
      cases_.push_back(&item);
    }
  }

  // All of a request's shapes have one build.
  void build(const std::string& /*mode*/) override {
    const auto& set = cases_.front()->set;
    const auto& program = set.is_reference && spec_.reference ? *spec_.reference : spec_.program;
    dispatches_ = spec_.dispatches(program, configuration_);
    if (dispatches_.empty())
      throw CandidateFailure(Status::launch_failed, "none of its Launches takes place");

    for (auto& dispatch : dispatches_) {
      if (set.build == Build::promoted)
        dispatch.kernel_name = promoted_instance(dispatch.kernel_name);
    }

    auto source = spec_.source(program, configuration_);
    const auto options = spec_.options(program, configuration_);
    auto& built = programs_[{&program, configuration_, set.build}];
    const bool is_new = !built.handle;
    if (is_new) {
      if (!set.is_reference && set.build == Build::plain)
        malloc_trim(0);  // a compile's memory is limited
      if (set.build == Build::promoted) source = promoted_to_double(source, spec_.language);
      if (set.build == Build::reversed) source = with_work_items_reversed(source);
      built = compile(source, options);
    }
    program_ = built;
    on_device([&] {
      const bool settles_types = set.is_kept() && set.values == InputSet::Values::file;
      if (set.build != Build::promoted) check_declarations(source, options, settles_types);
      if (spec_.shared_memory) pass_shared_memory();
      for (auto* item : cases_) item->data->adapt(configuration_, set.build == Build::promoted);
      require_resources(*cases_.front()->data);
      if (is_new && backend_.device().is_cpu()) rehearse();
    });
  }

  void forget_programs() override { programs_.clear(); }

  // A kernel that has written out of bounds may have hit another program's variables too.
  bool forget_data() override {
    const bool has_strayed = std::ranges::any_of(kept_, [](const auto& entry) {
      return entry.second.data && entry.second.data->has_stray_write();
    });
    cases_.clear();
    kept_.clear();
    return !has_strayed;
  }

  void reset(std::size_t shape) override { cases_[shape]->data->reset(); }

  Sample run(std::size_t shape) override {
    return on_device([&] {
      auto& item = *cases_[shape];
      continue_inputs(item);
      if (!item.set.runs_on_leftover_scratch() || item.data->scratch_bytes() == 0)
        return item.data->execute(program_, dispatches_);
      return item.data->execute_after(make_inputs(arguments_, file_inputs_, InputSet()), program_,
                                      dispatches_);
    });
  }

  void repeat(std::size_t shape, int count) override {
    on_device([&] {
      cases_[shape]->data->repeat(program_, dispatches_, count, read(attachment::restored));
    });
  }

  void collect(std::size_t shape) override {
    if (!spec_.has_judge) return;
    on_inputs(shape, [&](Case& item) {
      item.data->read_back();
      leave_for_judge(item);
    });
  }

  void check(std::size_t shape) override {
    if (spec_.has_judge) return;
    on_inputs(shape, [&](Case& item) {
      item.data->read_back();
      if (!item.set.is_kept()) compare(item);
    });
  }

  void follow_up(std::size_t shape, const WithDevice& with_device) override {
    if (!spec_.has_judge && cases_[shape]->set.is_kept())
      on_inputs(shape, [&](Case& item) { keep_as_expected(item, with_device); });
  }

  [[nodiscard]] bool needs_verdict() const override { return spec_.has_judge; }

  [[nodiscard]] std::optional<double> largest_error(std::size_t shape) const override {
    return spec_.has_judge ? std::nullopt : std::optional(cases_[shape]->largest_error);
  }

  [[nodiscard]] NamedValues metrics(std::size_t shape) const override {
    return overlay(resources_, {{scratch_metric, cases_[shape]->data->scratch_bytes()}});
  }

 private:
  struct Case {
    explicit Case(const Shape& shape) : set(shape) {}

    InputSet set;
    std::optional<DeviceArguments> data;
    std::optional<ExpectedOutputs> expected;
    double largest_error = 0;
    std::uint64_t runs = 0;  // in the present request
  };

  [[nodiscard]] std::string read(const std::string& role) const {
    return read_whole_file(files_.at(role));
  }

  void load(Case& item) const {
    item.data.emplace(backend_, spec_, make_inputs(arguments_, file_inputs_, item.set));
    if (!item.set.is_kept() && !spec_.has_judge)
      item.expected.emplace(files_.at(item.set.attachment()));
  }

  void continue_inputs(Case& item) const {
    if (!item.set.goes_on || !item.set.has_huge_guards) return;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto fill = item.set.fill(i);
      if (arguments_[i].memory != Memory::vector || fill == Fill::poison) continue;
      item.data->set_guards(
          i, continuation(arguments_[i], file_inputs_[i], fill, item.runs * arguments_.size() + i));
    }
    ++item.runs;
  }

  void adopt_types() {
    auto types = read(attachment::types);
    if (types == types_) return;
    const auto layouts = layouts_of(arguments_, types_ = std::move(types));
    for (std::size_t i = 0; i < layouts.size(); ++i) file_inputs_[i].layout = layouts[i];
    for (auto& [shape, item] : kept_) load(item);
  }

  CompiledProgram compile(const std::string& source, const std::string& flags) {
    CompileOptions options{.flags = flags, .keeps_argument_types = true};
    if (spec_.language == Language::cuda) {
      for (const auto& dispatch : dispatches_) {
        if (std::ranges::count(options.kernels, dispatch.kernel_name) == 0)
          options.kernels.push_back(dispatch.kernel_name);
      }
      for (const auto& argument : arguments_) {
        if (!argument.symbol.empty()) options.symbols.push_back(argument.symbol);
      }
    }
    auto& cached = cache_[{source, flags + join(options.kernels)}];
    if (!cached.handle) cached = backend_.compile(source, options);
    return cached;
  }

  // Of several kernels, each metric is that of the one that needs most.
  void require_resources(const DeviceArguments& data) {
    const auto available = static_cast<double>(backend_.device().local_memory);
    resources_.clear();
    for (const auto& dispatch : dispatches_) {
      auto kernel = backend_.declaration(program_, dispatch.kernel_name);
      const auto bytes = static_cast<std::int64_t>(kernel.local_bytes + data.local_bytes(dispatch));
      if (static_cast<double>(bytes) > available)
        throw CandidateFailure(Status::launch_failed,
                               fmt::format("needs {} of {} memory, the device has {}",
                                           size_text(static_cast<double>(bytes)),
                                           spec_.language == Language::cuda ? "shared" : "local",
                                           size_text(available)));
      const auto& group = dispatch.grid.local;
      if (const auto items = group[0] * group[1] * group[2];
          kernel.most_items > 0 && items > kernel.most_items)
        throw CandidateFailure(
            Status::launch_failed,
            fmt::format("has blocks of {} threads, and its registers or launch bounds allow {}",
                        items, kernel.most_items));
      if (!kernel.metrics.empty()) kernel.metrics[shared_metric] = bytes;
      for (const auto& [name, value] : kernel.metrics)
        resources_[name] = std::max(value, resources_.try_emplace(name, value).first->second);
    }
  }

  void check_declarations(const std::string& source, const std::string& options,
                          bool settles_types) {
    const auto declarations = require_agreement(
        {backend_, spec_, configuration_, program_, source, options, settles_types}, dispatches_);
    if (!settles_types) return;
    std::ofstream(files_.at(attachment::types))
        << retyping_lines(arguments_, file_inputs_, declarations, source);
    adopt_types();
  }

  // In OpenCL it goes to each kernel that declares one more argument than it is given.
  void pass_shared_memory() {
    for (auto& [kernel_name, grid, given] : dispatches_) {
      if (spec_.language == Language::cuda ||
          backend_.declaration(program_, kernel_name).arguments.size() > given.size())
        given.emplace_back(ArgumentIndex{arguments_.size()});
    }
  }

  // PoCL generates code at the first launch, so the build includes one. A single work-group is
  // enough, except for a kernel of one dimension, which may divide its work by the number of
  // groups, and for several launches, of which a later one may need all that an earlier one writes.
  void rehearse() const {
    auto dispatches = dispatches_;
    auto& grid = dispatches.front().grid;
    if (dispatches.size() == 1 && grid.local[0] > 0 && grid.global[1] * grid.global[2] > 1 &&
        std::ranges::max(grid.global) < wide_grid)
      grid.global = grid.local;
    cases_.front()->data->execute(program_, dispatches);
  }

  void keep_as_expected(Case& item, const WithDevice& with_device) const {
    item.data->require_no_stray_write();
    const auto run = [&](Inputs inputs) {
      return item.data->execute_on(std::move(inputs), program_, dispatches_, with_device);
    };
    keep_expected(files_.at(item.set.attachment()),
                  expected_outputs({spec_, files_, file_inputs_, item.set, *item.data, run}));
  }

  void leave_for_judge(const Case& item) const {
    item.data->require_no_stray_write();
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!arguments_[i].is_compared) continue;
      const auto bytes = item.data->collected(i);
      if (!(std::ofstream(files_.at(attachment::output(i)), std::ios::binary) << bytes).flush())
        throw std::runtime_error("there is no memory to keep a kernel's output");
    }
    if (item.set.is_kept())  // there are no findings
      keep_expected(files_.at(item.set.attachment()),
                    std::vector<ExpectedOutput>(arguments_.size()));
  }

  void compare(Case& item) const {
    const bool is_promoted = item.set.build == Build::promoted;
    try {
      item.data->require_no_stray_write();
    } catch (const CandidateFailure& failure) {
      if (!is_promoted) throw;
      throw CandidateFailure(Status::crashed, failure.what());  // it may assume 4-byte floats
    }
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!arguments_[i].is_compared) continue;
      const auto output = item.data->output(i);
      const auto& expectation = (*item.expected)[i];
      const auto [fault, largest_error] = judge(output, expectation);
      item.largest_error = std::max(item.largest_error, largest_error);
      if (!fault) continue;
      if (is_promoted) require_same_meaning(item.set, output, i);
      throw CandidateFailure(Status::wrong_result,
                             arguments_[i].name +
                                 (spec_.is_private ? " differs from the reference" : *fault) +
                                 advice(i, output, item));
    }
  }

  // The candidate has passed in single precision, so a gross error means that the promotion has
  // changed what the kernel computes.
  void require_same_meaning(InputSet set, const Output& output, std::size_t argument) const {
    set.build = Build::plain;
    const ExpectedOutputs plain(files_.at(set.attachment()));
    if (!agrees_with_plain(output, file_inputs_[argument].layout, plain[argument]))
      throw CandidateFailure(Status::launch_failed, "it cannot be promoted to double");
  }

  [[nodiscard]] std::string advice(std::size_t argument, const Output& output,
                                   const Case& item) const {
    if (arguments_[argument].is_opaque && output.layout().members.front().type.scalar_bytes == 1)
      return R"(; it was compared as bytes, so name its numbers' types, as in "Fields": ["float", "int32"])";
    if (item.set.values != InputSet::Values::file) return {};
    return other_comparison(output, (*item.expected)[argument], {});
  }

  // A failure's cause names them.
  void on_inputs(std::size_t shape, const std::function<void(Case&)>& action) try {
    on_device([&] { action(*cases_[shape]); });
  } catch (const CandidateFailure& failure) {
    const auto& set = cases_[shape]->set;
    if (set.values == InputSet::Values::file && set.build == Build::plain) throw;
    throw CandidateFailure(failure.status(), "on " + set.description() + ", " + failure.what());
  }

  std::map<std::string, std::string> files_;
  ProgramCache& cache_;
  const Backend& backend_;
  KernelSpec spec_;
  const std::vector<Argument>& arguments_;
  Inputs file_inputs_;
  std::string types_;  // as last read
  std::map<Shape, Case> kept_;
  std::map<std::tuple<const Program*, Configuration, Build>, CompiledProgram> programs_;

  // Of the present request.
  Configuration configuration_;
  std::vector<Case*> cases_;
  std::vector<Dispatch> dispatches_;
  CompiledProgram program_;
  NamedValues resources_;
};

}  // namespace

std::unique_ptr<Executor> make_executor_at(std::map<std::string, std::string> files,
                                           const Backend& backend, ProgramCache& cache) {
  return std::make_unique<SpecExecutor>(std::move(files), backend, cache);
}

}  // namespace tuner::kernels::spec
