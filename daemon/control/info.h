// A world's status on the wire.
#pragma once

#include "daemon/control/writer.h"
#include "daemon/world/runner.h"

// The result of world.info. For any thread.
void info_write(struct writer *writer, struct runner *runner);

// Adds what identifies the newest frame to the map that is open.
void info_write_frame(struct writer *writer, const struct status *status);
