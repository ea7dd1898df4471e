// Ctrl-C and its kin, for commands that have something to finish first.
#pragma once

#include <stdbool.h>

// From now on SIGINT, SIGTERM and SIGHUP ask for a stop, unless they were being ignored.
void stop_catch(void);

bool stop_is_asked(void);
