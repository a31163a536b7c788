// Where our own gemm takes the place of CLBlast's.
#pragma once

#include "db/queries.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::app {

// For a workload's call; none if it is not a plain Gemm in a precision of ours.
std::optional<Problem> gemm_problem(const Shape& call, Precision precision);

std::string gemm_source();  // without its definitions

// The winners of gemm that are verified on a device, under today's source.
class GemmSubstitutes {
 public:
  // `winners` are in the order of merit, and must outlive this.
  GemmSubstitutes(const Device& device, const std::vector<db::Winner>& winners,
                  const std::vector<db::Verdict>& verdicts);

  // If such a winner is clearly faster at this call than what CLBlast does under `run`.
  [[nodiscard]] std::optional<preload::Substitute> for_call(const Assignment& call,
                                                            Precision precision) const;

 private:
  std::map<std::pair<Precision, Shape>, const Standing*> verified_;
};

}  // namespace tuner::app
