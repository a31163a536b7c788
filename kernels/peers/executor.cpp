#include "kernels/peers/executor.hpp"

#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/hooks.hpp"
#include "kernels/clblast/library.hpp"
#include "kernels/clblast/routine_driver.hpp"
#include "kernels/clblast/routines/call.hpp"
#include "kernels/clblast/tables.hpp"
#include "kernels/native/gemm/gemm.hpp"
#include "kernels/peers/cache_flusher.hpp"
#include "kernels/peers/peer.hpp"

namespace tuner::kernels::peers {
namespace {

class PeerWorkload final : public Executor {
 public:
  PeerWorkload(const Problem& problem, const opencl::Queue& queue)
      : precision_(problem.precision),
        queue_(queue),
        flusher_(queue),
        driver_(queue),
        tables_(queue.device(), precision_),
        installation_{.software = clblast::identify_library()} {
    for (const auto& family : calls::families()) {
      for (const auto& table : family.tables())
        installation_.current =
            clblast::with_table(installation_.current, table, tables_.original(table));
    }
    if (precision_ == Precision::f16) return;
    peers_[cblas] = open_cblas(value_or<std::string>(problem.arguments, cblas, ""));
    try {
      peers_[cublas] = open_cublas(queue.device());
    } catch (const CandidateFailure& failure) {
      installation_.facts[cublas_failure] = failure.what();
    }
    for (const auto& [name, peer] : peers_) {
      if (peer) installation_.facts[name] = peer->path();
    }
  }

  [[nodiscard]] Installation describe() const override { return installation_; }
  void probe() override { queue_.probe(); }

  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    auto shape = shapes.front();
    library_ = to_text(shape.extract("library").mapped());
    peer_ = peers_.contains(library_) ? peers_.at(library_).get() : nullptr;
    launcher_.reset();
    set_ = library_ == ours ? configuration : overlay(installation_.current, configuration);
    if (shape == shape_) return;
    call_.reset();
    shape_.clear();
    call_ = clblast::make_call(shape, precision_, queue_);
    call_->adapt({});
    shape_ = shape;
  }

  void build(Fidelity fidelity) override {
    if (peer_ != nullptr) return;
    if (library_ == ours) {
      const auto variant = native::gemm().variant({.precision = precision_, .arguments = shape_});
      launcher_.emplace(queue_, variant, native::Recipe(variant, set_, shape_),
                        std::vector{native::gemm_arguments(*call_, shape_)});
      if (queue_.is_cpu()) launcher_->launch_each_kernel_once();
      return;
    }
    for (const auto& [table, values] : clblast::by_table(set_)) tables_.apply(table, values);
    const auto enqueue = [this] {
      std::optional<clblast::ScratchLease> lease;
      if (library_ == tuned) lease.emplace(clblast::memory_api(), queue_.handle());
      return call_->enqueue();
    };
    routine_ = {.enqueue = enqueue, .programs = {to_text(shape_.at("routine")) + to_text(set_)}};
    driver_.build(routine_, fidelity);
  }

  void reset(std::size_t /*shape*/) override {
    std::vector<std::span<const std::byte>> originals;
    for (const auto& operand : call_->operands) {
      if (operand.is_output) operand.buffer.restore();
      originals.push_back(operand.buffer.original());
    }
    if (peer_ != nullptr) peer_->load(originals);
    if (launcher_) launcher_->reset();
  }

  Sample run(std::size_t /*shape*/) override {
    if (peer_ == nullptr) {
      flusher_.flush();
      if (launcher_) return launcher_->run(opencl::Events::none);
      return driver_.run(routine_, Fidelity::untouched);
    }
    const BlasCall call(shape_, precision_);
    const auto bound = peer_->bind(call);
    peer_->flush_cache();
    return on_host_clock(bound);
  }

  void collect(std::size_t shape) override {
    if (!call_->is_repeatable()) {
      reset(shape);
      run(shape);
    }
    if (peer_ != nullptr) call_->operands.back().buffer.overwrite(peer_->output());
    for (auto& operand : call_->operands) operand.buffer.collect();
  }

  void check(std::size_t /*shape*/) override {
    if (const auto fault = call_->fault()) throw CandidateFailure(Status::wrong_result, *fault);
  }

 private:
  Precision precision_;
  const opencl::Queue& queue_;
  CacheFlusher flusher_;
  clblast::RoutineDriver driver_;
  clblast::ParameterTables tables_;
  Installation installation_;
  std::map<std::string, std::unique_ptr<Peer>> peers_;

  Shape shape_;
  std::unique_ptr<clblast::Call> call_;
  std::string library_;
  Peer* peer_ = nullptr;
  Configuration set_;
  clblast::RoutineCall routine_;
  std::optional<native::Launcher> launcher_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const Problem& problem, const opencl::Queue& queue) {
  return std::make_unique<PeerWorkload>(problem, queue);
}

}  // namespace tuner::kernels::peers
