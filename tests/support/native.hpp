// A native kernel, in a real worker on the first device.
#pragma once

#include "kernels/catalogue.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/context.hpp"

namespace tests {

struct Native {
  Native(const std::string& kernel, tuner::Precision precision, const std::string& sizes)
      : problem{kernel, precision,
                tuner::kernels::find_kernel(kernel).arguments(tuner::parse_assignments(sizes))},
        session(tests::context(), {device, problem, 1}) {}

  // With changes of the default parameters, at the problem's size and at every awkward one.
  void require_right(const std::string& changes, const std::vector<std::string>& more = {}) {
    auto shapes = tuner::kernels::kernel_for(problem).plan(problem, device, {}).checks.at(0).shapes;
    for (const auto& shape : more) shapes.push_back(tuner::parse_assignments(shape));
    const auto set =
        tuner::overlay(session.installation().current, tuner::parse_assignments(changes));
    const auto trial =
        run_all(
            session.pool(),
            {{.problem = problem, .configuration = set, .shapes = shapes, .plan = {.max_runs = 2}}})
            .front();
    INFO(to_text(problem) << ", " << tuner::to_text(set) << ": " << trial.cause);
    REQUIRE(trial.status == tuner::Status::ok);
  }

  tuner::Device device = tests::first_device();
  tuner::Problem problem;
  tuner::app::Session session;
};

}  // namespace tests
