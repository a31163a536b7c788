// Builds, runs and checks a user's kernel, from its problem's attachments.
#pragma once

#include <memory>

#include "tuner/backend/backend.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {

// Begins the cause with which a reference fails if two of its runs differ.
inline const std::string unrepeatable_cause = "it does not repeat its own output: ";
inline const std::string stray_write_cause = "wrote ";  // beyond a buffer, or over an input

// What the cause of a failure at these named sizes begins with.
inline std::string cause_at(const Shape& sizes) { return "at " + describe_shape(sizes) + ", "; }

// A request's shapes are those of InputSet. The reference's runs come from the reference kernel, if
// there is one.
std::unique_ptr<Executor> make_executor(const Problem& problem, const Backend& backend);

Language language_of(const Problem& problem);  // from its attachments

// By source and options.
using ProgramCache = std::map<std::pair<std::string, std::string>, CompiledProgram>;

// For one set of sizes, from its attachments. The cache must outlive it.
std::unique_ptr<Executor> make_executor_at(std::map<std::string, std::string> files,
                                           const Backend& backend, ProgramCache& cache);

}  // namespace tuner::kernels::spec
