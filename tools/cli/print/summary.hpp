// What `tune` prints when it is done.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include "tools/app/tune/summary.hpp"

namespace tuner::cli {

std::string why_baseline_stays(const Tally& tally, const std::string& shortfall);

void print_summary(const app::Summary& summary, const std::vector<app::Summary>& companions,
                   const std::string& export_command);
void print_overview(const std::vector<app::Summary>& summaries, double wall_s,
                    const std::string& export_command);

void print_workload_summary(const app::WorkloadSummary& summary, const std::string& run_command);
void print_dispatch_table(const DispatchTable& dispatch);  // its calls and its sets

nlohmann::json summary_json(const app::Summary& summary);
nlohmann::json workload_json(const app::WorkloadSummary& summary);

}  // namespace tuner::cli
