// The flags of the commands that read other tuners' results.
#pragma once

#include "db/formats/objective.hpp"
#include "tools/cli/command.hpp"
#include "tuner/core/error.hpp"

namespace tuner::cli {

struct ObjectiveFlags {
  Text minimized;
  Text maximized;

  void declare(Flags& flags) {
    flags.option("--minimize", "METRIC", minimized,
                 "The best result has the lowest value of this (default: the file's objective)");
    flags.option("--maximize", "METRIC", maximized,
                 "The best result has the highest value of this");
  }

  [[nodiscard]] std::optional<db::Objective> objective() const {
    if (minimized && maximized) throw InputError("give --minimize or --maximize, not both");
    if (!minimized && !maximized) return std::nullopt;
    return db::Objective{maximized ? *maximized : *minimized, maximized.has_value()};
  }
};

}  // namespace tuner::cli
