// A job over whole calls of one family of routines. Its sets span the family's tables, and each
// kernel is a part. In the Gemm family a set sends all calls down one path.
#pragma once

#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/spread.hpp"
#include "kernels/kernel.hpp"

namespace tuner::kernels::calls {

std::unique_ptr<Executor> make_executor(const Problem& problem, const Backend& backend);

// A kernel of the family, at its default size.
Problem stock_problem(const std::string& kernel, Precision precision);
Shape stock_shape(const std::string& kernel);  // for the family's executor

// The device memory that these calls take.
double bytes_of(const Shape& shape, Precision precision);
double bytes_of(const Domain& domain, Precision precision);

struct FamilyCalls {
  Problem problem;
  Domain domain;
};

// The built-in calls that fit the device, after the timed call of each of the family's kernels.
FamilyCalls spread_calls(const Family& family, Precision precision, const Device& device);

// Drops the calls that would take more than a small part of the budget, keeping those that come
// first, and returns them. Marks all but the weightiest of the rest as costly. Throws JobError.
std::vector<WeightedShape> fit_to_budget(JobContext context, FamilyCalls& calls,
                                         const Configuration& own, double budget_s);

// Without parts, checks and limits. `own` has the default parameters.
Job family_job(const FamilyCalls& calls, const Device& device, const Configuration& own);

// Says where a kernel's part belongs in that job, and what its verification takes.
void place_part(Part& part, const std::string& kernel, const Job& job, const Device& device);

std::vector<std::string> routines_of(const Domain& domain);

// Times the sets of a Gemm table without kept scratch memory, where that makes a difference.
// Returns each set's times, which are infinite where it has none.
std::map<Configuration, Costs> plain_times(JobContext context, const Job& job,
                                           const std::vector<Finalist>& finalists);

}  // namespace tuner::kernels::calls
