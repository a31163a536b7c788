// Where our own gemm takes the place of CLBlast's.
#pragma once

#include "db/queries.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::cli {

// For a workload's call; none if it is not a plain Gemm in a precision of ours.
std::optional<Problem> gemm_problem(const Shape& call, Precision precision);

std::string gemm_source();  // without its definitions

// For the calls of a workload at which a winner of gemm, verified on that device under today's
// source, is clearly faster than what CLBlast does under `run`.
std::vector<preload::Substitute> gemm_substitutes(const db::StoredLineup& stored,
                                                  const Device& device,
                                                  const std::vector<db::Winner>& winners,
                                                  const std::vector<db::Verdict>& verdicts);

}  // namespace tuner::cli
