// The results that go into a header or a patch, and from there to devices that we will never see.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tools/app/dispatch/rules.hpp"
#include "tools/app/selection.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::app {

// Of CLBlast, such as {1, 6, 3}. Empty comes before all.
using Release = std::vector<int>;

Release parse_release(const std::string& text);  // throws InputError

// For all devices of one model, in one precision.
struct ExportBundle {
  Device device;
  Precision precision = Precision::f32;
  std::vector<KernelSet> kernels;  // only those to apply
  std::vector<KernelSet>
      defaults;  // winners that were this CLBlast's defaults, but may not be another's
  std::vector<db::StoredTable> dispatch_tables;
  std::vector<RuleGroup> rules;                  // for the header
  std::vector<preload::Substitute> substitutes;  // likewise
  std::vector<std::string> drivers;  // with which all of its sets have passed; the latest first
};

// Leaves out what has failed, or is wrong in a release from `oldest` on, and tells the user so.
std::vector<ExportBundle> bundles(const db::Database& database, const Selection& selection,
                                  const Release& oldest);

// Drops those that `drivers` lacks. If there are none yet, it takes all.
void keep_common(std::optional<std::vector<std::string>>& common,
                 const std::vector<std::string>& drivers);

}  // namespace tuner::app
