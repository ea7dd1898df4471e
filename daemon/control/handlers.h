// What each method does on the libuv thread. To add one, give it a row in proto/methods.c and in handlers.c.
#pragma once

#include "daemon/control/request.h"

// Whether a method uses the connection's transfer or may have a huge reply. A connection runs one such
// request at a time.
bool handlers_is_bulky(enum method_id method);

// Finds the world that a parsed request names, if it names one, and starts its method.
void handlers_call(struct request *request);
