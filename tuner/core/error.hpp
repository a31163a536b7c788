// The ways in which a command ends badly, one type per exit status. A candidate that fails is not
// among them: that is data (see trial.hpp).
#pragma once

#include <stdexcept>

namespace tuner {

// Bad usage or input.
class InputError : public std::runtime_error {
 public:
  static constexpr int exit_status = 2;
  using std::runtime_error::runtime_error;
};

// The job could not be done: exit status 1.
class JobError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The job needs more time than it may take.
class BudgetError : public JobError {
 public:
  using JobError::JobError;
};

// The user asked to stop: exit status 130.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace tuner
