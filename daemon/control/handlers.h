// What each method does on the libuv thread. To add one, give it a row in proto/methods.c and in handlers.c.
#pragma once

#include "daemon/control/request.h"

// Finds the world that a parsed request names, if it names one, and starts its method.
void handlers_call(struct request *request);
