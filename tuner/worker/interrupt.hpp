#pragma once

namespace tuner {

// From now on SIGINT, SIGTERM and SIGHUP only raise a flag, so that the command ends in order.
void catch_interrupts();

bool is_interrupted();
void throw_if_interrupted();

}  // namespace tuner
