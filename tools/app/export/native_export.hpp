// A native kernel as a file for users: its OpenCL source, and C functions that launch it.
#pragma once

#include "db/queries.hpp"

namespace tuner::app {

// Throws JobError if the winner's parameters are not those of today's kernel.
std::string native_export(const db::Winner& winner);

}  // namespace tuner::app
