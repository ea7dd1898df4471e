// How the daemon and its worlds are doing, on the wire.
#pragma once

#include "daemon/scene/tree/writer.h"
#include "daemon/world/runner/runner.h"

// The result of server.info. `folder` may be NULL. It may have to load a GPU's driver.
void info_write_server(struct writer *writer, struct resources *resources, struct folder *folder);

// The result of world.info. For any thread. Returns the number of the frame that it names.
uint64_t info_write(struct writer *writer, struct runner *runner);

// The same keys for a world that is not back yet.
void info_write_recovering(struct writer *writer, const char *name);

// Adds what identifies the newest frame to the map that is open.
void info_write_frame(struct writer *writer, const struct status *status);
