// What every call of the application is given besides its request. The application keeps no state
// between calls, and several threads may call it at once.
#pragma once

#include <filesystem>
#include "db/database.hpp"
#include "tuner/job/observer.hpp"
#include "tuner/process/worker_process.hpp"

namespace tuner::app {

// Makes the `tuner` program a worker. It is not for users.
inline constexpr const char* worker_flag = "--as-worker";

struct Context {
  // The `tuner` program, which also serves as the workers. It need not be the caller.
  std::filesystem::path program;
  std::filesystem::path database = db::default_path();
  std::optional<std::filesystem::path> clblast;  // instead of the installed library
  StopToken stop;
  std::shared_ptr<Observer> observer = std::make_shared<Observer>();

  [[nodiscard]] WorkerCommand worker_command() const {
    if (clblast && !std::filesystem::is_regular_file(*clblast))
      throw InputError("--clblast must name a libclblast.so file; '" + clblast->string() +
                       "' is none");
    return {{program, worker_flag}, clblast.value_or("")};
  }
};

}  // namespace tuner::app
