#include "kernels/spec/checks/reference_trials.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "kernels/spec/declared_type.hpp"
#include "tuner/core/files.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner::kernels::spec {
namespace {

// What a pass over one set of inputs costs besides the kernel: restoring, reading back, comparing.
constexpr double checked_bytes_per_s = 1.5e9;
constexpr double share_of_a_trial = 0.06;
constexpr double least_build_s = 0.3;  // a quicker build has come from a cache

// Whether the first file begins with what the second has from this offset on.
bool begins_with(const std::string& path, const std::string& other, std::size_t offset) {
  using Bytes = std::istreambuf_iterator<char>;
  std::ifstream whole(path, std::ios::binary);
  std::ifstream part(other, std::ios::binary);
  part.seekg(static_cast<std::streamoff>(offset));
  return std::equal(Bytes(part), Bytes(), Bytes(whole));
}

}  // namespace

Request reference_request(const ReferenceSearch& search, const Configuration& configuration,
                          InputSet set) {
  constexpr std::array programs{"", "promoted", "reversed"};
  set.is_reference = true;
  return {.problem = search.problem,
          .configuration = configuration,
          .shapes = {overlay(set.shape(), search.spec.parameters.sizes)},
          .program = programs.at(static_cast<std::size_t>(set.build)),
          .plan = {.min_runs = 1, .max_runs = 1, .check_each_run = true},  // shows its races
          .limits = search.limits};
}

ReferenceTrials::ReferenceTrials(const ReferenceSearch& search, const Trial& on_file)
    : search_(search),
      reference_(on_file.configuration),
      layouts_(layouts_of(arguments(), read_whole_file(search.files.at(attachment::types)))),
      limits_{search.limits.build_s, limits_after(on_file, std::nullopt).run_s},
      pass_s_(median_ms(on_file.measurements.front().samples, Clock::host) / 1000),
      build_s_(std::max(on_file.build_s, least_build_s)),
      has_changed_(arguments().size()) {
  for (std::size_t i = 0; i < arguments().size(); ++i)
    pass_s_ += static_cast<double>(bytes_in(i)) / checked_bytes_per_s;
  note_changes({});
}

std::vector<Trial> ReferenceTrials::run(const std::vector<InputSet>& sets) {
  std::vector<Request> requests;
  for (const auto& set : sets) {
    auto& request = requests.emplace_back(reference_request(search_, reference_, set));
    if (set.build == InputSet::Build::plain) request.limits = limits_;
  }
  auto trials = run_all(search_.runner, requests);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    if (!is_failure(trials[i].status)) note_changes(sets[i]);
  }
  return trials;
}

ExpectedOutputs ReferenceTrials::outputs_on(const InputSet& set) const {
  return ExpectedOutputs(search_.files.at(set.attachment()));
}

void ReferenceTrials::note_changes(const InputSet& set) {
  const auto outputs = outputs_on(set);
  for (std::size_t i = 0; i < has_changed_.size(); ++i) {
    if (outputs.findings(i).written > 0) has_changed_[i] = true;
  }
}

std::size_t ReferenceTrials::bytes_in(std::size_t argument) const {
  return arguments()[argument].memory == Argument::Memory::vector
             ? std::filesystem::file_size(search_.files.at(attachment::data(argument)))
             : 0;
}

double ReferenceTrials::first_value(std::size_t argument) const {
  std::string start(sizeof(double), '\0');
  std::ifstream(search_.files.at(attachment::data(argument)), std::ios::binary)
      .read(start.data(), std::ssize(start));
  return layouts_[argument].members.front().type.read(start_of(start));
}

bool ReferenceTrials::have_same_data(std::size_t one, std::size_t other) const {
  return bytes_in(one) == bytes_in(other) &&
         begins_with(search_.files.at(attachment::data(one)),
                     search_.files.at(attachment::data(other)), 0);
}

bool ReferenceTrials::is_constant(std::size_t argument) const {
  const auto& path = search_.files.at(attachment::data(argument));
  return begins_with(path, path, layouts_[argument].stride);
}

double ReferenceTrials::spare_s() const { return share_of_a_trial * (build_s_ + 2 * pass_s_); }

}  // namespace tuner::kernels::spec
