#pragma once

namespace tuner {

// From now on SIGINT, SIGTERM and SIGHUP only raise a flag, so that the command ends in order.
void catch_interrupts();

// For work that cannot look at the flag. Throws Interrupted if that is raised.
void stop_catching_interrupts();

bool is_interrupted();
void throw_if_interrupted();

}  // namespace tuner
