// What one dispatch table says about the calls that it has, and about others.
#pragma once

#include "tools/app/dispatch/branches.hpp"
#include "tuner/core/dispatch_table.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::app {

// `run` keeps scratch memory and changes sets at no cost. The header can do neither.
enum class Consumer { run, header };

// The sizes of a call, or of a kernel's problem. It names no routine.
tuner_call features_of(const Shape& shape);

// For each size, from half of it to twice.
tuner_condition near(const Shape& shape);

// Keeps from a set that spans Gemm's tables the products that it would pad by more than this.
void limit_padding(tuner_condition& condition, const Configuration& set, double most = 1.5);

// Which set a call of the table gets.
int set_for(const DispatchTable& table, const Assignment& call, Consumer consumer);

// Of one of its calls under a set; infinite if that has no time.
double cost_ms(const DispatchTable& table, const Assignment& call, int set, Consumer consumer);

// Of a table over the built-in spread. See BranchOptions for the last argument.
std::vector<Branch> fit_branches(const DispatchTable& table, Consumer consumer,
                                 bool is_cautious = true);

// Gives each of its calls the set that it gets from those under `run`.
void assign_by_branches(DispatchTable& table);

}  // namespace tuner::app
