// A kernel's files in configs/, or a user's T1 file, made into a space for one problem on one
// device.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/device.hpp"
#include "tuner/core/trial.hpp"
#include "tuner/space/constrained_space.hpp"

namespace tuner::kernels {

bool is_built_in_space(const std::string& choice);

// `choice` is "wide", "stock" or the path of a file. Parameters that a file leaves out get their
// values from `fixed`. Without a device, no device's limits apply. Throws InputError.
std::unique_ptr<ConstrainedSpace> load_space(const Problem& problem, const std::string& choice,
                                             const Device* device, const Configuration& fixed,
                                             const std::vector<std::string>& more_constraints = {});

// Whether a whole set meets conditions over its parameters alone.
bool meets(const Configuration& set, const std::vector<std::string>& conditions);

// What the stock tuner times on every device, without the sets that are known to be wrong.
std::vector<Configuration> upstream_configurations(const Problem& problem, const Device& device);

// Gives the names the kernel's spelling. Throws InputError for a name that it does not have, or a
// value that it cannot take.
Configuration spell_parameters(const Problem& problem, const Configuration& given);

// The failed trial of a configuration that breaks one of the kernel's rules or the device's limits.
std::optional<Trial> refusal(const Problem& problem, const Device& device,
                             const Configuration& configuration);

// That rule, with its values; empty if there is none. Without a device, no device's limits apply.
std::string broken_rule(const Problem& problem, const Device* device,
                        const Configuration& configuration);

// Configurations that have won on devices of this class, from configs/ or else from `file`.
std::vector<Configuration> starting_points(const Problem& problem, const Device& device,
                                           const std::optional<std::string>& file);

// What a native kernel runs with until it is tuned: the first of those that the device
// takes.
Configuration default_set(const Problem& problem, const Device& device);

// With 1 for each parameter, for code that needs only their names.
Configuration any_set(const Problem& problem);

}  // namespace tuner::kernels
