// Hands each shape of a request to the executor of its sizes. They share their programs.
#include <algorithm>
#include <functional>
#include <list>

#include "kernels/spec/executor.hpp"
#include "kernels/spec/kernel_spec.hpp"
#include "kernels/spec/sizes.hpp"
#include "tuner/core/files.hpp"

namespace tuner::kernels::spec {
namespace {

class SizesExecutor final : public Executor {
  struct AtSizes {
    Shape sizes;
    std::unique_ptr<Executor> executor;
    std::vector<Shape> shapes;  // of the present request, without the sizes
  };

  static auto naming(const AtSizes& at, const auto& action) try {
    return action();
  } catch (const CandidateFailure& failure) {
    if (at.sizes.empty()) throw;
    throw CandidateFailure(failure.status(), cause_at(at.sizes) + failure.what());
  }

  auto pass_on(std::size_t shape, auto step) const {
    const auto& place = places_[shape];
    return naming(*place.first,
                  [&] { return std::invoke(step, *place.first->executor, place.second); });
  }

 public:
  SizesExecutor(const Problem& problem, const Backend& backend) : backend_(backend) {
    for (const auto& sizes : sizes_of(problem))
      all_.push_back({sizes, make_executor_at(attachments_at(problem, sizes), backend, programs_)});
  }

  [[nodiscard]] Installation describe() const override {
    return {.software = {.id = backend_.compiler()}};
  }
  void probe() override { backend_.probe(); }

  // A shape that has no sizes is at the first.
  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    places_.clear();
    for (auto& at : all_) at.shapes.clear();
    for (auto shape : shapes) {
      const auto found =
          std::ranges::find_if(all_, [&](const AtSizes& at) { return is_at(shape, at.sizes); });
      auto& at = found != all_.end() ? *found : all_.front();
      for (const auto& [name, value] : at.sizes) shape.erase(name);
      places_.emplace_back(&at, at.shapes.size());
      at.shapes.push_back(std::move(shape));
    }
    for (const auto& at : all_) {
      if (!at.shapes.empty()) naming(at, [&] { at.executor->prepare(configuration, at.shapes); });
    }
  }

  void build(const std::string& mode) override {
    for (const auto& at : all_) {
      if (!at.shapes.empty()) naming(at, [&] { at.executor->build(mode); });
    }
  }

  void forget_programs() override {
    programs_.clear();
    for (const auto& at : all_) at.executor->forget_programs();
  }

  bool forget_data() override {
    return std::ranges::all_of(all_, [](const AtSizes& at) { return at.executor->forget_data(); });
  }

  void reset(std::size_t shape) override { pass_on(shape, &Executor::reset); }
  Sample run(std::size_t shape) override { return pass_on(shape, &Executor::run); }
  void repeat(std::size_t shape, int count) override {
    pass_on(shape, [count](Executor& executor, std::size_t own) { executor.repeat(own, count); });
  }
  void collect(std::size_t shape) override { pass_on(shape, &Executor::collect); }
  void check(std::size_t shape) override { pass_on(shape, &Executor::check); }

  void follow_up(std::size_t shape, const WithDevice& with_device) override {
    pass_on(shape,
            [&](Executor& executor, std::size_t own) { executor.follow_up(own, with_device); });
  }

  [[nodiscard]] bool needs_verdict() const override {
    return all_.front().executor->needs_verdict();
  }

  [[nodiscard]] std::optional<double> largest_error(std::size_t shape) const override {
    return pass_on(shape, &Executor::largest_error);
  }

  [[nodiscard]] NamedValues metrics(std::size_t shape) const override {
    return pass_on(shape, &Executor::metrics);
  }

 private:
  const Backend& backend_;
  ProgramCache programs_;
  std::list<AtSizes> all_;
  std::vector<std::pair<const AtSizes*, std::size_t>> places_;  // of each shape
};

}  // namespace

Language language_of(const Problem& problem) {
  const auto files = attachments_at(problem, sizes_of(problem).front());
  return deserialise(read_whole_file(files.at(attachment::spec))).language;
}

std::unique_ptr<Executor> make_executor(const Problem& problem, const Backend& backend) {
  return std::make_unique<SizesExecutor>(problem, backend);
}

}  // namespace tuner::kernels::spec
