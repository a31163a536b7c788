// A launch that the layer has saved, as a T1 problem whose parameters are the local size.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

#include "tools/app/programs/profile.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::app {

inline const std::array<std::string, 3> local_size_parameters{"LOCAL_X", "LOCAL_Y", "LOCAL_Z"};

class Capture {
 public:
  // Throws JobError with the reason if `staging` holds no usable capture of it.
  Capture(const std::filesystem::path& staging, Activity launch);

  // Moves its data into a folder in `folder`, writes a T1 file beside that, and returns the file.
  // Only the user can read them. An earlier capture of the same launch is left as it is.
  [[nodiscard]] std::filesystem::path keep_in(const std::filesystem::path& folder) const;

  enum class Agreement { same_bits, usual_checks };

  // For `run` to apply its winner.
  [[nodiscard]] Problem problem(Agreement agreement) const;

  [[nodiscard]] bool has_atomics() const;

 private:
  [[nodiscard]] nlohmann::json t1(const std::string& data_folder, Agreement agreement) const;
  [[nodiscard]] nlohmann::json configuration_space() const;
  [[nodiscard]] std::string offset_macros() const;

  std::filesystem::path folder_;
  Activity launch_;
  std::shared_ptr<const nlohmann::json> description_;
};

}  // namespace tuner::app
