#include "kernels/clblast/calls/gemm_single.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/tables.hpp"
#include "tuner/core/error.hpp"

namespace tuner::kernels::calls {
namespace {

using clblast::Path;

// Each departure from the default parameters must gain as much as this at one shape would.
constexpr double worthwhile = 1.15;

// Times without kept scratch memory have fewer rounds, and were not taken in turns with the
// baseline's.
constexpr double plain_noise = 1.04;

// One threshold also moves the calls that are like a skinny or deep one of the spread, but larger.
constexpr double least_aspect = 16;
constexpr double larger_by = 16;

// One kernel's parameters, with what they take at each shape; infinite where they lose or where
// that is not known.
struct Option {
  const Finalist* finalist = nullptr;
  Costs ms;
};

class Chooser {
 public:
  Chooser(const Job& job, const std::vector<Finalist>& finalists,
          const std::map<Configuration, Costs>& plain_ms)
      : job_(job), own_threshold_(integer(job.baseline, clblast::threshold_name)) {
    for (const auto i : job.domain.all()) {
      if (job.domain.shapes[i].weight > 0) calls_.push_back(i);
    }
    const auto baseline = std::ranges::find(finalists, job.baseline, &Finalist::set);
    own_ms_ = baseline != finalists.end() ? baseline->costs : Costs(job.domain.size(), HUGE_VAL);
    for (const auto i : baseline != finalists.end() ? job.domain.all() : Indices()) {
      if (const double ms = plain_ms.at(job.baseline)[i]; std::isfinite(ms)) own_ms_[i] = ms;
    }
    for (const auto path : {Path::direct, Path::indirect}) {
      auto& own = options_[path].emplace_back(Option{nullptr, own_ms_});
      for (const auto i : calls_) {
        if (path_at(i, own_threshold_) != path) own.ms[i] = HUGE_VAL;
      }
    }
    for (const auto& finalist : finalists) add(finalist, plain_ms.at(finalist.set()));
  }

  [[nodiscard]] GemmSingle choose(const SetFilter& allows) const {
    const auto is_allowed = [&](const Option& option) {
      return !allows || option.finalist == nullptr ||
             allows(clblast::by_table(option.finalist->set()).at("Xgemm"));
    };
    std::vector<const Option*> allowed;
    for (const auto& option : options_.at(Path::indirect)) {
      if (is_allowed(option)) allowed.push_back(&option);
    }
    std::optional<std::pair<Choice, Choice>> best;
    double least = HUGE_VAL;
    for (const auto& choice : choices()) {
      const bool is_both = std::ranges::count(allowed, choice.indirect) > 0;
      for (const auto* indirect : is_both ? std::vector{choice.indirect} : allowed) {
        const Choice restricted{
            choice.direct, indirect,
            allows ? std::max(choice.threshold, own_threshold_) : choice.threshold};
        const double both = score(choice) * score(restricted) * (is_both ? 1 : toll());
        if (both >= least) continue;
        least = both;
        best = {choice, restricted};
      }
    }
    if (!best)
      throw JobError("CLBlast's default parameters fail, and no other set serves all calls");
    return result(best->first, best->second);
  }

 private:
  struct Choice {
    const Option* direct;
    const Option* indirect;
    std::int64_t threshold;

    bool operator==(const Choice&) const = default;
  };

  [[nodiscard]] clblast::Product product(std::size_t i) const {
    return product_of(job_.domain.shapes[i].shape);
  }

  [[nodiscard]] Path path_at(std::size_t i, std::int64_t threshold) const {
    return product(i).is_below(static_cast<double>(threshold)) ? Path::direct : Path::indirect;
  }

  // A set that loses at a shape without a weight is no option at all.
  void add(const Finalist& finalist, Costs ms) {
    const auto path = clblast::path_of(finalist.set());
    if (path == Path::by_threshold) return;
    for (const auto i : job_.served(finalist.set(), job_.domain.all())) {
      const bool loses = std::ranges::count(finalist.losses, i) > 0 ||
                         ms[i] > plain_noise * std::max(own_ms_[i], finalist.costs[i]);
      if (!loses) continue;
      if (job_.domain.shapes[i].weight == 0) return;
      ms[i] = HUGE_VAL;
    }
    options_[path].push_back({&finalist, std::move(ms)});
  }

  // One threshold for each way to part the calls, as near to the library's as that allows.
  [[nodiscard]] std::vector<Choice> choices() const {
    std::set thresholds{own_threshold_};
    for (const auto i : calls_) {
      const auto root = static_cast<std::int64_t>(std::cbrt(product(i).volume() + 0.5));
      thresholds.insert(root < own_threshold_ ? root : root + 1);
    }
    std::vector<Choice> all;
    for (const auto threshold : thresholds) {
      for (const auto& direct : options_.at(Path::direct)) {
        for (const auto& indirect : options_.at(Path::indirect))
          all.push_back({&direct, &indirect, threshold});
      }
    }
    std::erase_if(all, [&](const Choice& choice) {
      return std::ranges::any_of(calls_, [&](std::size_t i) { return risks(choice, i); }) ||
             std::ranges::all_of(calls_, [&](std::size_t i) {
               return choice.threshold > own_threshold_ &&
                      path_at(i, choice.threshold) == Path::direct;
             });
    });
    return all;
  }

  [[nodiscard]] bool risks(const Choice& choice, std::size_t i) const {
    const auto [m, n, k] = product(i);
    return choice.threshold < own_threshold_ && std::isinf(choice.indirect->ms[i]) &&
           std::max({m, n, k}) >= least_aspect * std::min({m, n, k}) &&
           !clblast::Product{m, n, larger_by * k}.is_below(static_cast<double>(choice.threshold));
  }

  [[nodiscard]] Costs times(const Choice& choice) const {
    Costs ms(own_ms_.size());
    for (const auto i : calls_)
      ms[i] =
          (path_at(i, choice.threshold) == Path::direct ? choice.direct : choice.indirect)->ms[i];
    return ms;
  }

  [[nodiscard]] double toll() const {
    return std::pow(worthwhile, 1 / static_cast<double>(calls_.size()));
  }

  [[nodiscard]] double score(const Choice& choice) const {
    const int departures = (choice.direct->finalist != nullptr ? 1 : 0) +
                           (choice.indirect->finalist != nullptr ? 1 : 0) +
                           (choice.threshold != own_threshold_ ? 1 : 0);
    return job_.domain.mean(times(choice), calls_) * std::pow(toll(), departures);
  }

  [[nodiscard]] Configuration set_of(const Choice& choice) const {
    auto set = job_.base;
    for (const auto& [option, table] :
         {std::pair(choice.direct, "XgemmDirect"), {choice.indirect, "Xgemm"}}) {
      if (option->finalist != nullptr)
        set = clblast::with_table(set, table, clblast::by_table(option->finalist->set()).at(table));
    }
    return overlay(set, {{clblast::threshold_name, choice.threshold}});
  }

  [[nodiscard]] GemmSingle result(const Choice& choice, const Choice& restricted) const {
    GemmSingle single{choice.direct->finalist,
                      choice.indirect->finalist,
                      choice.threshold,
                      restricted.indirect->finalist,
                      {.defaults = job_.baseline}};
    std::vector<Costs> columns;
    for (const auto& each :
         choice == restricted ? std::vector{choice} : std::vector{choice, restricted}) {
      single.table.sets.push_back(set_of(each));
      columns.push_back(times(each));
    }
    const auto known = [](double ms) { return std::isinf(ms) ? std::nullopt : std::optional(ms); };
    auto by_volume = calls_;
    std::ranges::sort(by_volume, {}, [&](std::size_t i) { return product(i).volume(); });
    for (const auto i : by_volume) {
      const auto& shape = job_.domain.shapes[i].shape;
      auto& call = single.table.calls.emplace_back(
          Assignment{.shape = shape, .set = 0, .default_ms = known(own_ms_[i]).value_or(0)});
      for (const auto& ms : columns) call.times_ms.push_back(ms[i]);
      call.plain_ms = call.times_ms;
      single.ladder.push_back({shape, known(choice.direct->ms[i]), known(choice.indirect->ms[i])});
    }
    return single;
  }

  const Job& job_;
  std::int64_t own_threshold_;
  Indices calls_;  // the shapes that have a weight
  Costs own_ms_;
  std::map<Path, std::vector<Option>> options_;  // the library's first
};

}  // namespace

GemmSingle choose_gemm_single(const Job& job, const std::vector<Finalist>& finalists,
                              const std::map<Configuration, Costs>& plain_ms,
                              const SetFilter& allows) {
  return Chooser(job, finalists, plain_ms).choose(allows);
}

}  // namespace tuner::kernels::calls
