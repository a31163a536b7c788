// How a result does over all the shapes that it was chosen for.
#pragma once

#include "tools/app/curve.hpp"
#include "tools/app/tune/summary.hpp"

namespace tuner::cli {

// "2.10× on average and 0.99× at worst (gemm m=64 n=64 k=64)"; empty if there is no baseline.
std::string speedups_text(const Problem& problem, const DispatchTable& table,
                          std::optional<int> set);

// Speed against size, with a bar for each shape. `dispatch` has the same shapes, and may be null.
void print_curve(const Problem& problem, const DispatchTable& single,
                 const DispatchTable* dispatch);

void print_spread(const app::Summary& summary, const std::vector<app::Summary>& companions);

// For a list: what each family's dispatch table gains.
void print_dispatch_lines(const std::vector<app::Summary>& summaries);

// A short row of bars from the smallest shape to the largest, and the range of its speeds.
std::string sparkline(const app::Curve& curve);

}  // namespace tuner::cli
